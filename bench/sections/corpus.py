"""The PicoPad's busiest images, against version 0.1.0: CPU seconds for 6 s, without the launch."""

import json
import statistics
import sys
from pathlib import Path

from .. import emulators
from ..options import Options
from ..process import measure
from ..table import Table

IMAGES = "Pajenicko/Picopad/PicoLibSDK/binaries/UF2"
PATTERNS = ("DEMO/RAYTRACE.UF2", "EMU_TEST/*.UF2")
SECONDS = 6


def run(options: Options) -> None:
    paths = [path for name in PATTERNS for path in sorted((options.corpus / IMAGES).glob(name))]
    released = {"PYTHONPATH": str(emulators.install_first_release())}
    table, ratios = Table("Image", "native", "0.1.0", "x real time", "x 0.1.0"), []
    for path in (path for path in paths if options.wants(path.stem)):
        pairs = [(_run(path, {}), _run(path, released)) for _ in range(options.runs)]
        (ours_s, ours), (theirs_s, theirs) = map(min, zip(*pairs, strict=True))
        if ours != theirs:
            sys.exit(f"{path.stem} gives another picture or cycle count than on version 0.1.0")
        ratios.append(theirs_s / ours_s)
        table.row(path.stem, ours_s, theirs_s, SECONDS / ours_s, ratios[-1])
    if ratios:
        table.row("Median", None, None, None, statistics.median(ratios))


def _run(path: Path, environment: dict[str, str]) -> tuple[float, object]:
    command = (sys.executable, emulators.RUNNERS / "on_either_release.py", path, SECONDS)
    run_s, result = json.loads(measure(command, environment).output)
    return run_s, result
