"""What the user asked of the benchmark."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from .process import Usage

EMULATORS = ("native", "interpreter", "unicorn", "rp2040js", "rp2040py", "rp2350js")


class Unavailable(Exception):
    """Something that a measurement needs is not on this machine."""


@dataclass(frozen=True)
class Options:
    emulators: tuple[str, ...]
    only: tuple[str, ...]
    runs: int
    corpus_folder: Path | None

    @property
    def corpus(self) -> Path:
        if self.corpus_folder is None:
            raise Unavailable("HWGAME_CORPUS is unset")
        return self.corpus_folder

    def wants(self, row: str) -> bool:
        return not self.only or any(text.lower() in row.lower() for text in self.only)

    def fastest(self, measure: Callable[..., Usage], *arguments: object) -> Usage:
        return min((measure(*arguments) for _ in range(self.runs)), key=lambda usage: usage.cpu_s)
