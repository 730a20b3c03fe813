"""Which files in a game's folder count, and what to say of those that a build did not use.

Every file is used by the build, known to be no input, or warned of.
"""

import os
import re
from collections import defaultdict
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from fnmatch import fnmatchcase, translate
from pathlib import Path

from hwgame.hal.errors import InputError
from hwgame.hal.storage.screenshots import is_screenshot

from .paths import short_path

MAX_FOLDER_ENTRIES = 20_000
CPP_SUFFIXES = (".cpp", ".cc", ".cxx")

# These hold outputs, other programs, and screenshots that are not art.
_SKIPPED_FOLDERS = (
    *("build", "docs", "tests", "traces", "typings", "node_modules", "__pycache__"),
    *(".*", "baselines", "*.screens", "hwgame-failures", "__macosx", "@eadir", "$recycle.bin"),
)
# Any one set of these marks a folder too. `replay --failures` can put the last anywhere.
_SKIPPED_CONTENTS = (("pyvenv.cfg",), ("CMakeCache.txt",), ("index.html", "actual.png"))

_NO_INPUTS = (
    # What editors, merges and file managers leave behind
    "*~ ~* #*# *.bak *.bak[0-9] *.backup *.old *.orig *.rej *.swp *.swo *.tmp *.save *.autosave "
    "thumbs.db ehthumbs.db desktop.ini icon\r *zone.identifier *.lnk *.url tags cscope.* "
    # Documents
    "readme* licen[cs]e* copying* *.md *.rst *.adoc *.txt *.pdf *.html *.doc *.docx *.odt "
    # Other tools' settings and scripts
    "*.toml *.ini *.cfg *.conf *.yml *.yaml *.json *.lock *.mk *.cmake *.py *.pyc *.sh *.bat *.cmd "
    "*.ps1 *.nix *.gdb *.code-workspace *.sublime-* *.iml *.tiled-project *.tiled-session "
    # Headers that nothing includes yet
    "*.h *.hpp *.inc *.def "
    # What hwgame and compilers write
    "*.uf2 *.elf *.hex *.o *.d *.map *.lst *.log *.out *.xml *.trace *.sav *.snap *.snapshot "
    "*.img *.vcd *.folded *.zip *.gz *.7z"
)
_NO_INPUT = re.compile("|".join(map(translate, _NO_INPUTS.split(" "))), re.IGNORECASE)
_EDITORS_FILES = ".ase .aseprite .psd .xcf .kra .pxo .piskel .svg .aup3 .sfxr .bfxrsound .ldtk"
_ADVICE = {
    ".ino .c++": "C++ must end in .cpp, and cannot use Arduino's libraries",
    " ".join((".c", *CPP_SUFFIXES)): "write its suffix in lower case",
    ".s .asm": "assembly must end in a capital .S",
    ".pio": "run pioasm on it, and include the header",
    ".ld": "hwgame has its own linker script",
    ".a .lib": "hwgame links no libraries, so add the sources",
    ".ogg .mp3 .flac .opus .m4a .aac .aif .aiff .au .wma .wave": "export the sound as WAV",
    ".mod .xm .s3m .it .mid .midi .vgm .nsf": "the kit plays no such music, so export it as WAV",
    ".woff .woff2 .pcf .fnt .fon": "export the font as BDF or TTF",
    ".jpg .jpeg .gif .bmp .webp .tga .tif .tiff .pcx .ico .qoi .apng": "export the image as PNG",
    ".tsx .tsj .tx .tj": "no map refers to it",
    ".json": "to use a Tiled map, rename it to end in .tmj",
    ".world": "each map is converted by itself",
    _EDITORS_FILES: "export it as PNG, WAV or TMX",
}
_ADVICE_BY_SUFFIX = {suffix: text for each, text in _ADVICE.items() for suffix in each.split()}
_UNKNOWN = "hwgame does not convert this kind of file, and no source includes it"
_MOST_NAMED = 3


@dataclass(frozen=True)
class Listing:
    files: tuple[Path, ...]
    """Those that may go into a build, in an order that is the same on every system."""
    links: tuple[Path, ...]
    """Those that lead nowhere, or to a folder, where a build does not follow."""


def list_folder(folder: Path) -> Listing:
    found: list[Path] = []
    entries = 0
    for parent, folders, names in os.walk(folder):
        entries += len(folders) + len(names)
        if entries > MAX_FOLDER_ENTRIES:
            raise InputError(
                f"{folder} holds over {MAX_FOLDER_ENTRIES:,} files: give the game's own folder"
            )
        folders[:] = [name for name in folders if not _skipped(Path(parent, name))]
        found += [Path(parent, name) for name in (*folders, *names) if name[0] != "."]
    found.sort(key=lambda path: path.parts)
    return Listing(
        files=tuple(path for path in found if path.is_file() and not is_screenshot(path)),
        links=tuple(path for path in found if path.is_symlink() and not path.is_file()),
    )


def _skipped(folder: Path) -> bool:
    marked = any(all((folder / name).exists() for name in names) for names in _SKIPPED_CONTENTS)
    return marked or any(fnmatchcase(folder.name.lower(), each) for each in _SKIPPED_FOLDERS)


def could_be_input(path: Path) -> bool:
    """False for what lies in any project. With no suffix, that is AUTHORS, Makefile and such."""
    return bool(path.suffix) and not _NO_INPUT.match(path.name)


def unused_warnings(listing: Listing, inputs: Collection[Path], complete: bool = True) -> list[str]:
    """`inputs` are the files that the build read, resolved. A failed one may have read more."""
    unused: dict[str, list[Path]] = defaultdict(list)
    exported = {_base_name(path) for path in inputs if path.suffix.lower() not in (".c", ".h")}
    for path in listing.files:
        suffix = path.suffix.lower()
        if path.resolve() in inputs or not (could_be_input(path) or _is_misnamed(path)):
            continue
        advice = _ADVICE_BY_SUFFIX.get(suffix, _UNKNOWN if complete else "")
        if path.name.lower() == "game.toml":
            advice = "settings are read from game.toml, in lower case, beside the top .c file"
        # Such as hero.aseprite beside hero_16x16.png
        if advice and not (advice.startswith("export") and _base_name(path) in exported):
            unused[advice].append(path)
    for link in listing.links:
        if not link.exists():
            if not _NO_INPUT.match(link.name):
                unused["the link leads nowhere"].append(link)
        elif not any(path.is_relative_to(link.resolve()) for path in inputs):
            unused["links to folders are not followed, so link each file"].append(link)
    return [f"{_listed(paths)}: warning: not used: {advice}" for advice, paths in unused.items()]


def _is_misnamed(path: Path) -> bool:
    if path.suffix.lower() == ".json":
        with path.open("rb") as file:
            text = file.read(1 << 20)
        return b'"tilelayer"' in text
    return path.name.lower() == "game.toml"


def _base_name(path: Path) -> str:
    return re.sub(r"[-_. ]\d+x\d+$", "", path.stem.lower())


def _listed(paths: Iterable[Path]) -> str:
    names = [short_path(path) for path in paths]
    more = f" and {len(names) - _MOST_NAMED:,} more" if len(names) > _MOST_NAMED else ""
    return ", ".join(names[:_MOST_NAMED]) + more
