"""Judging `expect value`, and carrying out `set`."""

import math
import operator
from collections.abc import Callable

from hwgame.hal import InputError
from hwgame.hal.device import AnyDevice
from hwgame.hal.image.values import NullPointer, Value, Variable
from hwgame.hal.image.variables import Variables

from ..python.values import find_variable, set_variable
from ..trace import Set, ValueCheck
from ..trace.values import Name, as_written, value_text
from ..trace.words import shown
from .outcome import Mismatch, NoEvidence

_ORDERS: dict[str, Callable[..., bool]] = {
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}


def judge_value(check: ValueCheck, variables: Variables, device: AnyDevice) -> None:
    """Raises Mismatch or NoEvidence."""
    variable = find_variable(check.name, variables, device)
    wanted = variable.comparable(check.value)
    if isinstance(wanted, str) and (check.comparison in _ORDERS or check.tolerance):
        raise InputError(f"{check.name} is a string; compare it with == or != alone")
    try:
        value = variable.read(device.read_memory)
    except NullPointer as error:
        raise Mismatch(str(error)) from None
    if not _holds(value, check, wanted):
        value = as_written(variable, value) if isinstance(check.value, str | float) else value
        is_text = isinstance(value, str) and not isinstance(value, Name)
        raise Mismatch(f"it is {shown(str(value)) if is_text else value_text(value)}")
    if why := _always_holds(variable, check, wanted):
        raise NoEvidence(why)


def carry_out(action: Set, variables: Variables, device: AnyDevice) -> None:
    try:
        set_variable(find_variable(action.name, variables, device), action.value, device)
    except NullPointer as error:
        raise Mismatch(str(error)) from None


def _holds(value: Value, check: ValueCheck, wanted: Value) -> bool:
    if check.comparison in _ORDERS:
        return not isinstance(value, str) and _ORDERS[check.comparison](value, wanted)
    same = value == wanted
    if not (same or isinstance(value, str) or isinstance(wanted, str)):
        same = abs(value - wanted) <= check.tolerance or (math.isnan(value) and math.isnan(wanted))
    return same == (check.comparison == "==")


def _always_holds(variable: Variable, check: ValueCheck, wanted: Value) -> str | None:
    """Why, if the variable's type decides the comparison."""
    if variable.kind == "text" and check.comparison == "!=":
        too_long = len(str(wanted).encode()) > variable.size
        return f"{variable.name} holds only {variable.size} bytes" if too_long else None
    if variable.kind not in ("integer", "bool") or isinstance(wanted, str):
        return None
    least, most = variable.limits
    nearest = min(max(round(wanted), least), most)
    always = all(_holds(value, check, wanted) for value in (least, most, nearest))
    return f"{variable.name} is a whole number from {least} to {most}" if always else None
