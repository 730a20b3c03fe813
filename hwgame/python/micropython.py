"""The stock MicroPython that a game made with the Python kit runs on. hwgame ships none."""

import hashlib
import os
import sys
from pathlib import Path

from hwgame.firmware.compiler.cache import cache_folder
from hwgame.hal import InputError, write_atomically

VARIABLE = "HWGAME_MICROPYTHON"
SITE = "https://micropython.org/resources/firmware/"
BUILDS = {
    "rp2040": (
        "RPI_PICO-20250415-v1.25.0.uf2",
        "e0c40eacf1afc550a6add74888c48bb981b28788a6d75a62a0e2444e997b9864",
    ),
    "rp2350": (
        "RPI_PICO2-20250415-v1.25.0.uf2",
        "c557a32170bda75404f65a7376d9dce42b74c3c1c847b008065dceb532cd4699",
    ),
}
MOST_BYTES, TIMEOUT_S = 4 << 20, 30


def find_micropython(chip: str) -> Path:
    """The variable names a UF2, or a folder that holds the official ones."""
    name, sha256 = BUILDS[chip]
    if given := os.environ.get(VARIABLE):
        path = Path(given, name) if Path(given).is_dir() else Path(given)
        if not path.is_file():
            raise InputError(f"there is no {path}; set {VARIABLE} to MicroPython's UF2")
        return path
    path = cache_folder("micropython") / name
    if not path.exists():
        write_atomically(path, _download(SITE + name, sha256, path))
    elif hashlib.sha256(path.read_bytes()).hexdigest() != sha256:
        raise InputError(f"{path} is not the official build; delete it, or name it in {VARIABLE}")
    return path


def _download(url: str, sha256: str, path: Path) -> bytes:
    from http.client import HTTPException
    from urllib.request import urlopen

    if sys.stderr.isatty():
        print(f"hwgame: downloading {url}, once", file=sys.stderr)
    try:
        with urlopen(url, timeout=TIMEOUT_S) as reply:
            data: bytes = reply.read(MOST_BYTES)
    except (OSError, HTTPException) as error:
        cause = getattr(error, "reason", error)
    else:
        if hashlib.sha256(data).hexdigest() == sha256:
            return data
        cause = "its hash is wrong"
    raise InputError(
        f"cannot download MicroPython ({cause}); get {url} and put it in {path.parent}"
    )
