"""A Python game's variables, which its agent reads and sets by name."""

import re

from hwgame.hal import InputError
from hwgame.hal.device import AnyDevice
from hwgame.hal.device.link_client import Link
from hwgame.hal.device.link_packets import Feature
from hwgame.hal.image.values import NullPointer, ReadMemory, Value, Variable
from hwgame.hal.image.variables import Variables

_NAME = r"[^\W0-9]\w*(\.\w+|\[[0-9]{1,9}\])*"
_KINDS = {bool: b"b", int: b"i", float: b"f"}


class PythonVariable(Variable):
    """Its type is that of whatever it holds just now."""

    link: Link

    def read(self, read: ReadMemory) -> Value:
        kind, text = self._ask(None)
        if kind == "?":
            raise NullPointer(f"{self.name} is a {text}; name an attribute or an item of it")
        try:
            return int(text) if kind == "i" else float(text) if kind == "f" else _other(kind, text)
        except ValueError:
            raise InputError(f"the agent gave {text!r:.80} for {self.name}") from None

    def comparable(self, value: Value) -> Value:
        return value

    def set(self, value: Value) -> None:
        self._ask(_KINDS.get(type(value), b"s") + str(value).encode(errors="replace"))

    def _ask(self, new: bytes | None) -> tuple[str, str]:
        reply = self.link.value(self.name, new).decode(errors="replace")
        if reply[:1] == "!":
            raise NullPointer(f"{self.name} cannot be reached: {reply[1:]}")
        return reply[:1], reply[1:]


def _other(kind: str, text: str) -> Value:
    return text == "True" if kind == "b" else text


def find_variable(name: str, variables: Variables, device: AnyDevice) -> Variable:
    """Python's, unless the name is an address or the interpreter's own symbols were given."""
    agent = device.connection.agent
    is_python = agent is not None and Feature.VALUES in agent.identity.features
    if not (agent and is_python) or variables.has_symbols or str(name)[:1].isdigit():
        return variables.find(name)
    if not re.fullmatch(_NAME, name):
        raise InputError(f"{name!r} is not a Python variable; write as in game.balls[0].x")
    variable = PythonVariable(name, 0, 0, kind="float")
    variable.link = agent.link
    return variable


def set_variable(variable: Variable, value: Value | bytes, device: AnyDevice) -> None:
    if isinstance(variable, PythonVariable) and not isinstance(value, bytes):
        variable.set(value)
    else:
        device.write_memory(*variable.change(value, device.read_memory))
