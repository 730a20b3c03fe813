"""Only what pyproject.toml cannot say: the C core, boards.toml, and one wheel for Python 3.11+."""

import os
from pathlib import Path

from setuptools import setup
from setuptools.command.build_py import build_py


class BuildWithBoards(build_py):
    """Package data must lie inside a package, and boards.toml is at the root."""

    def run(self) -> None:
        super().run()
        if not self.editable_mode:
            self.copy_file("boards.toml", str(Path(self.build_lib, "hwgame/hal/board/boards.toml")))


# release/wheels.py compiles the cores itself, for each system.
CHIPS = () if os.environ.get("HWGAME_WITHOUT_CORE") else ("rp2040", "rp2350")

setup(
    cffi_modules=[f"emulator/core/ffi_build.py:{chip}" for chip in CHIPS],
    cmdclass={"build_py": BuildWithBoards},
    options={"bdist_wheel": {"py_limited_api": "cp311"}},
)
