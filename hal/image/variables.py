"""Finds a variable by its name in the source: a symbol, something within one, or an address."""

import re
from difflib import get_close_matches
from math import prod
from typing import Any, NamedTuple

from ..errors import InputError
from . import debug_info as info
from .debug_info import ARRAY, ENUM, POINTER, REFERENCES, Entry, attribute, size_of, type_of
from .source_names import source_name
from .symbols import Symbol, Symbols
from .values import Kind, Variable

_WORD = r"(?:[^\W0-9]|\$)[\w$]*"
_FILE = r"[\w+-]+\.(?:c|cc|cpp|cxx)"
_ROOT = rf"(?:{_FILE}::|::)?{_WORD}(?:::{_WORD})*"
_STEP = r"(?:\.|->)\w+|\[[0-9]{1,9}\]"
_WIDTHS = "(?:[ui](?:8|16|32|64)|f32|f64)"
NAME_PATTERN = rf"(?:0[xX][0-9a-fA-F]{{1,8}}|{_ROOT}(?:{_STEP})*)(?::{_WIDTHS})?"
"""As in lives, game.balls[2].x, ns::player->hp, main.c::count, table:u8 or 0x20001000:i16."""

_BOOLEAN, _FLOAT, _SIGNED = 2, 4, (5, 6)  # DW_ATE_
_MOST_LISTED = 8


class _Candidate(NamedTuple):
    symbol: Symbol
    scopes: tuple[str, ...]
    file: str = ""
    entry: Entry = None
    whole: bool = True


class Variables:
    """Types come from the ELF's debug information. Without it a symbol is an unsigned integer."""

    def __init__(self, symbols: Symbols | None) -> None:
        self._symbols = symbols
        self._found: dict[str, Variable] = {}
        self._dwarf: Any = None

    @property
    def has_symbols(self) -> bool:
        return self._symbols is not None

    def find(self, name: str | int) -> Variable:
        name = name if isinstance(name, str) else hex(name)
        if name not in self._found:
            if not re.fullmatch(NAME_PATTERN, name):
                raise InputError(f"{name!r} is not a variable; write as in game.balls[0].x")
            path = re.sub(rf"(?<!:):{_WIDTHS}$", "", name)
            variable = self._locate(path)
            if width := name[len(path) + 1 :]:
                if variable.bits:
                    raise InputError(f"{path} is a bit field; leave :{width} off")
                variable = variable._replace(
                    name=name,
                    size=int(width[1:]) // 8,
                    signed=width[0] == "i",
                    kind="float" if width[0] == "f" else "integer",
                    enumerators=(),
                )
            self._found[name] = variable
        return self._found[name]

    def find_bytes(self, name: str | int) -> Variable:
        """As `find`, but a name in the symbol table is taken as it stands there, with no type."""
        if not isinstance(name, str):
            return Variable(hex(name), name, 0)
        if self._symbols and (symbol := self._symbols.only(name)):
            return Variable(name, symbol.address, symbol.size)
        return self.find(name)

    def _locate(self, path: str) -> Variable:
        if path[0] == "0":
            return Variable(path, int(path, 16), 4)
        symbols = self._symbols
        if symbols is None:
            raise InputError(
                f"there are no symbols to find {path} in; give the build's ELF, as one of "
                "another build is not used"
            )
        root = re.findall(rf"^{_ROOT}", path)[0]
        steps = re.findall(_STEP, path[len(root) :])
        with symbols._open() as elf:
            if self._dwarf is None and elf.has_dwarf_info(strict=True):
                self._dwarf = elf.get_dwarf_info(relocate_dwarf_sections=False, follow_links=False)
            try:
                return self._describe(symbols, root, steps)
            except InputError as error:  # inside `_open`, it would be taken for damage
                wrong = error
        raise wrong

    def _describe(self, symbols: Symbols, root: str, steps: list[str]) -> Variable:
        found = self._choose(symbols, root)
        symbol = found.symbol
        if not found.whole:
            raise InputError(f"the compiler has split or shrunk {root}; declare it volatile")
        if kind := found.entry and type_of(found.entry):
            return _walk(Variable(root, symbol.address, symbol.size), kind, steps)
        if steps:
            raise InputError(f"{symbols.path} does not describe {root}; build it with -g")
        is_integer = symbol.size in (0, 1, 2, 4, 8)
        return Variable(
            root, symbol.address, symbol.size or 4, kind="integer" if is_integer else "bytes"
        )

    def _choose(self, symbols: Symbols, root: str) -> _Candidate:
        """The name in full comes first, then a global, and then any whose name ends so."""
        scopes = tuple(root.removeprefix("::").split("::"))
        file, scopes = (scopes[0], scopes[1:]) if "." in scopes[0] else ("", scopes)
        named = symbols.named(scopes[-1])
        named = [symbol for symbol in named if not symbol.is_function] or named
        if not file and len(scopes) == 1:
            named = [s for s in named if s.is_global and s.name == scopes[0]] or named
        found = [self._candidate(symbol, scopes[-1]) for symbol in named]
        found = [c for c in found if c.scopes[-len(scopes) :] == scopes and file in ("", c.file)]
        found = [c for c in found if c.scopes == scopes] or ([] if root[0] == ":" else found)
        if not file:
            found = [c for c in found if c.symbol.is_global and c.scopes == scopes] or found
        if not found:
            raise symbols.missing(root)
        if len({c.entry.offset if c.entry else c.symbol.address for c in found}) > 1:
            raise InputError(f"{symbols.path} has several symbols {root!r}; use {_choices(found)}")
        return found[0]

    def _candidate(self, symbol: Symbol, written: str) -> _Candidate:
        scopes = source_name(symbol.name).scopes
        shown = (written,) if written == symbol.name else scopes  # it may be given mangled
        if self._dwarf is None or symbol.is_function:
            return _Candidate(symbol, shown)
        if described := info.variable_at(self._dwarf, symbol.address, scopes[-1]):
            entry, whole = described
            if len(scopes) == 1:  # GCC's symbol for a C function's static lacks the function
                shown = (*info.scopes_around(entry)[:-1], *shown)
            return _Candidate(symbol, shown, info.file_of(entry), entry, whole)
        entry = info.declared_variable(self._dwarf, symbol.name) if symbol.is_global else None
        return _Candidate(symbol, shown, entry=entry)


def _choices(found: list[_Candidate]) -> str:
    """The shortest way of naming them that tells them all apart."""
    names = ["::".join(c.scopes) for c in found]
    if len(set(names)) < len(found):
        names = ["::".join((c.file, *c.scopes)) for c in found if c.file]
    if len(set(names)) < len(found):
        names = [f"{c.symbol.address:#010x}" for c in found]
    return " or ".join(names[:_MOST_LISTED])


def _walk(at: Variable, kind: Entry, steps: list[str]) -> Variable:
    """`used` counts the dimensions of an array that have had their index."""
    used = 0
    for step in steps:
        at, kind = _past_reference(at, kind)
        if kind.tag == POINTER:
            at, kind = _follow(at, kind)
            if step[0] == "[":
                at = _moved(at, step, int(step[1:-1]) * size_of(kind))
                continue
        if kind.tag == ARRAY:
            count, *rest = info.counts_of(kind)[used:]
            if step[0] != "[" or (count and int(step[1:-1]) >= count):
                span = f" from [0] to [{count - 1}]" if count else ""
                raise InputError(f"{at.name} is an array; give an index{span}")
            stride = size_of(type_of(kind)) * prod(each or 0 for each in rest)
            at = _moved(at, step, int(step[1:-1]) * stride)
            kind, used = (kind, used + 1) if rest else (type_of(kind), 0)
        else:
            at, kind = _member(at, kind, step)
    return _typed(*_past_reference(at, kind), used)


def _past_reference(at: Variable, kind: Entry) -> tuple[Variable, Entry]:
    return _follow(at, kind) if kind.tag in REFERENCES else (at, kind)


def _follow(at: Variable, pointer: Entry) -> tuple[Variable, Entry]:
    kind = type_of(pointer)
    if kind is None or not size_of(kind):
        raise InputError(f"what {at.name} points to has no known type; name the variable itself")
    return at._replace(hops=(*at.hops, (at.name, 0))), kind


def _moved(at: Variable, step: str, offset: int) -> Variable:
    at = at._replace(name=at.name + step, size=0)
    if not at.hops:
        return at._replace(address=at.address + offset)
    pointer, before = at.hops[-1]
    return at._replace(hops=(*at.hops[:-1], (pointer, before + offset)))


def _member(at: Variable, kind: Entry, step: str) -> tuple[Variable, Entry]:
    if step[0] == "[":
        raise InputError(f"{at.name} is not an array; leave {step} off")
    members, name = info.members_of(kind), step.lstrip(".->")
    if name not in members:
        close = get_close_matches(name, members, n=1)
        remedy = f"did you mean {close[0]}?" if close else f"it has {', '.join(members)}"
        raise InputError(
            f"{at.name} has no member {name!r}; {remedy if members else 'leave it off'}"
        )
    offset_bits, width_bits, kind = members[name]
    if offset_bits is None:
        raise InputError(f"{at.name}{step} is in a virtual base class; use its address")
    at = _moved(at, step, offset_bits // 8)
    return at._replace(bits=(offset_bits % 8, width_bits) if width_bits else None), kind


def _typed(at: Variable, kind: Entry, used: int) -> Variable:
    if kind.tag == ARRAY:
        counts, element = info.counts_of(kind)[used:], type_of(kind)
        size = size_of(element) * prod(count or 0 for count in counts) or at.size
        is_text = len(counts) == 1 and size and _is_char(element)
        return at._replace(size=size, kind="text" if is_text else "bytes")
    size = (sum(at.bits) + 7) // 8 if at.bits else size_of(kind)
    if kind.tag == POINTER:
        return at._replace(size=size, kind="text pointer" if _is_char(type_of(kind)) else "integer")
    if kind.tag == ENUM:
        values = [
            (info.name_of(e), attribute(e, "DW_AT_const_value")) for e in kind.iter_children()
        ]
        signed = attribute(type_of(kind) or kind, "DW_AT_encoding") in _SIGNED
        signed |= any(value < 0 for _, value in values)
        return at._replace(size=size, signed=signed, enumerators=tuple(values))
    encoding = attribute(kind, "DW_AT_encoding")
    meaning: Kind = "bool" if encoding == _BOOLEAN else "float" if encoding == _FLOAT else "integer"
    if kind.tag != "DW_TAG_base_type" or not size or (meaning == "float" and size not in (4, 8)):
        meaning = "bytes"
    return at._replace(size=size, signed=encoding in _SIGNED, kind=meaning)


def _is_char(kind: Entry) -> bool:
    """Not uint8_t, which holds numbers."""
    return kind is not None and attribute(kind, "DW_AT_name") == b"char"
