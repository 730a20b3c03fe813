"""Run an image on the PicoPad, by the API that version 0.1.0 also has, and time the run alone."""

import json
import sys
import time
import zlib

from hwgame import Emulator


def main() -> None:
    emulator = Emulator(sys.argv[1], "picopad")
    start_s = time.process_time()
    emulator.run(float(sys.argv[2]))
    picture = zlib.crc32(emulator.screen().tobytes())
    print(json.dumps([time.process_time() - start_s, [emulator.cycles, picture]]))


if __name__ == "__main__":
    main()
