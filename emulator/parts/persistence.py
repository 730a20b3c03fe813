"""Greys on a monochrome OLED, as the eye sees them.

Firmware makes them by showing a few pictures in turn, each at its own contrast. To keep in step
with the scan it parks that between pictures, by setting a multiplex ratio of a row or two.
"""

from __future__ import annotations

import numpy as np
from numpy.typing import NDArray

PARKED_ROWS = 8
KEPT_SCANS = 6
"""Whole turns of two or of three pictures, and about 30 ms."""
LONGEST_SCAN_NS = 20_000_000
GAMMA = 2.2


def blend(lit: list[NDArray[np.uint8]], light: list[float]) -> NDArray[np.uint8]:
    """The mean light of each pixel, as sRGB. Whole numbers make it the same on every host."""
    weights = [round(255 * each) for each in light]
    total = sum(weight * bits.astype(np.int32) for weight, bits in zip(weights, lit, strict=True))
    curve = np.array([round(255 * (level / 255) ** (1 / GAMMA)) for level in range(256)], np.uint8)
    return np.asarray(curve[255 * total // sum(weights)])
