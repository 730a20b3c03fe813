"""Stands where the chip would, so that a test decides exactly what a part is sent, and when."""

from types import SimpleNamespace

import numpy as np

from hwgame.emulator.chip import RUN, RUN_DC, RUN_IN_RESET, STEP
from hwgame.emulator.timing import LATEST_TIMING

BYTE_NS = 400


class Wires:
    shortcuts = True

    def __init__(self):
        self.now_ns = 0
        self.notices, self.state = self, SimpleNamespace(timing=LATEST_TIMING)
        self.reported = []
        self._runs = []

    def tap_spi(self, listener, **pins):
        self._on_bytes = listener

    def probe_pin(self, listener, pin, gate):
        self._on_steps = listener

    def let_panel_answer(self, miso, reply):
        self.reply = reply

    def pin_level(self, pin):
        return 1.0

    def report(self, text, *, time_ns):
        self.reported.append(text)

    def wait_ms(self, ms):
        self.now_ns += round(ms * 1e6)

    def queue(self, data, flags):
        self._runs.append((self.now_ns, bytes(data), flags))
        self.now_ns += len(data) * BYTE_NS

    def command(self, code, *parameters):
        self.queue([code], 0)
        if parameters:
            self.data(parameters)

    def data(self, data):
        self.queue(data, RUN_DC)

    def pulse_reset(self):
        self.queue(b"", RUN_IN_RESET)
        self.wait_ms(1)
        self.queue(b"", 0)

    def deliver(self, rng=None):
        """Hand over what is queued in one batch or, with `rng`, cut at random."""
        batch = []
        for time_ns, data, flags in self._runs:
            while rng and data and rng.random() < 0.7:
                cut = rng.randint(1, rng.choice([min(3, len(data)), len(data)]))
                batch.append((time_ns, data[:cut], flags))
                time_ns, data = time_ns + cut * BYTE_NS, data[cut:]
                if rng.random() < 0.3:
                    self._send(batch)
                    batch = []
            batch.append((time_ns, data, flags))
        self._send(batch)
        self._runs = []

    def _send(self, batch):
        runs, offset = [], 0
        for time_ns, data, flags in batch:
            runs.append((time_ns, time_ns + len(data) * BYTE_NS, offset, flags))
            offset += len(data)
        if runs:
            self._on_bytes(b"".join(data for _, data, _ in batch), np.array(runs, RUN))

    def send_steps(self, times_ns, levels, carrier=0):
        steps = np.zeros(len(times_ns), STEP)
        steps["time_ns"], steps["level"], steps["carrier"] = times_ns, levels, carrier
        if len(steps):
            self._on_steps(steps)
