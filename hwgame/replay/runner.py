"""Playing one trace on one device."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, nullcontext, suppress
from functools import cache

from hwgame.hal import (
    CheckFailed,
    FirmwareCrash,
    FirmwareExit,
    HwgameError,
    LinkError,
)
from hwgame.hal.device import AnyDevice, Capability, Change, Clock, Progress, Start
from hwgame.hal.durations import time_text
from hwgame.hal.errors import prefixed
from hwgame.hal.image.symbols import Symbols
from hwgame.hal.image.variables import Variables

from ..python.listing import listing_of
from ..run.target import Target
from ..trace import (
    Budget,
    Check,
    ExitCheck,
    Header,
    Press,
    Release,
    ScreenCheck,
    Set,
    SoundCheck,
    Step,
    TextCheck,
    Trace,
)
from ..trace.model import LOOK
from ..trace.write import edit_trace
from .baselines import Update
from .checks import Checker
from .outcome import Failure, Mismatch, Outcome
from .pictures import checksum_picture, note_changed_picture, pictures_of, remove_checksum_pictures
from .values import carry_out

MOST_PLANNED_CHANGES = 1024
REPORTED_TEXT_BYTES = 4096


def start_for(trace: Trace) -> Start:
    """Only what the trace's checks need. Frames keep their pace only where time matters."""
    header, kinds = trace.header, trace.kinds
    return Start(
        seed=header.seed & 0xFFFF_FFFF,
        stored=header.stored,
        paced=trace.clock == Clock.TIME or bool(kinds & {Budget, SoundCheck}),
        frame_times=Budget in kinds,
        text=TextCheck in kinds,
        audio=SoundCheck in kinds,
        hang_ns=header.hang_ns,
    )


def stops(trace: Trace) -> Iterator[tuple[int, list[Change], Step | None]]:
    """Each place to stop at, the changes on the way there, and the check or `set` to make."""
    held: frozenset[str] = frozenset()
    changes: dict[int, frozenset[str]] = {}

    def before(at: int) -> list[Change]:
        return [Change(when, changes.pop(when)) for when in list(changes) if when < at]

    end = trace.end
    for step in trace.steps:
        end = max(end, step.at)  # waits may have moved it since
        if isinstance(step.action, Check | Set):
            # The presses just above a wait are seen while it lasts.
            yield step.at, before(step.at + bool(step.within)), step
        elif isinstance(step.action, Press | Release):
            if len(changes) > MOST_PLANNED_CHANGES:
                yield step.at, before(step.at), None
            buttons = frozenset(step.action.buttons)
            held = held | buttons if isinstance(step.action, Press) else held - buttons
            changes[step.at] = held
    yield end, before(end), None


class _Failed(Exception):
    """Ends a replay that does not keep going."""


class NewPicture(Exception):
    """An update has waited in vain for a picture, and has run past the one to replace it.

    The steps after it must move as they will in later replays, so the trace has to start again.
    """

    def __init__(self, line: int, waited: int) -> None:
        self.line, self.waited = line, waited


class Replay:
    """`outcome` is complete once `run` has returned, or `play` has been gone through.

    A mistake in the trace raises InputError. Whatever the firmware or the link does is a failure.
    """

    def __init__(
        self,
        trace: Trace,
        device: AnyDevice,
        symbols: Callable[[], Symbols | None] = lambda: None,
        *,
        update: Update | None = None,
        start: Start | None = None,
        keep_going: bool = False,
        new_pictures: Mapping[int, int] = {},
    ) -> None:
        self.trace, self.device, self.start = trace, device, start or start_for(trace)
        self.outcome = Outcome(trace.path, trace.board.name, trace.clock, trace.end)
        self.within_ns: int | None = None
        """How long the device may run between two turns of `play`."""
        self.pause: tuple[int, Callable[[], None]] | None = None
        """A position to stop at on the way, and what to call there."""
        self.ending: HwgameError | None = None
        """What stopped the firmware or the link before the trace's end."""
        self.cut_short: str | None = None
        """Why the device could not follow the trace to its end."""
        self._pictured = {step.at for step in trace.steps if isinstance(step.action, ScreenCheck)}
        self._keep_going, self._new_pictures = keep_going, new_pictures
        self._variables = cache(lambda: Variables(symbols()))
        self.checker = Checker(trace, device, self._variables, self.outcome, update)

    def run(self) -> Outcome:
        for _ in self.play():
            pass
        return self.outcome

    def play(self) -> Iterator[Progress]:
        device, outcome = self.device, self.outcome
        try:
            device.start(self.start)
            for at, changes, step in stops(self.trace.moved(outcome.waited)):
                if not self.cut_short:
                    yield from self._run_to(at, changes, picture=self._has_picture(at))
                if step:
                    yield from self._take(step)
            with self._judging():
                self.checker.finish()
        except _Failed:
            pass
        except (CheckFailed, FirmwareCrash, LinkError) as error:
            self.ending = error
            outcome.failures.append(Failure(device.position, str(error), exit_code=error.exit_code))
            self._add_picture(outcome.failures[-1])
        outcome.end += sum(outcome.waited.values())
        for warning in device.take_warnings():
            outcome.note(f"warning: {warning}")
        failure, last_lines = outcome.failure, self.checker.transcript.last_lines()
        if last_lines and failure and (not failure.line or self.checker.exit_status is not None):
            outcome.note(last_lines)
        outcome.text = self.checker.transcript.text(REPORTED_TEXT_BYTES)

    def _has_picture(self, at: int) -> bool:
        """Whether a screen check is due there, once the waits so far have moved the steps."""
        return at - sum(self.outcome.waited.values()) in self._pictured

    def _run_to(
        self, at: int, changes: list[Change], *, picture: bool = True
    ) -> Iterator[Progress]:
        if self.pause and self.pause[0] <= at:
            (early, paused), self.pause = self.pause, None
            yield from self._run_to(early, [each for each in changes if each.at < early])
            changes = [each for each in changes if each.at >= early]
            paused()
        if self.checker.exit_status is not None or at < self.device.position:
            return
        self.device.schedule(at, changes, picture=picture)
        try:
            while not self.device.stopped:
                progress = self.device.advance(self.within_ns)
                with self._judging():
                    self.checker.observe(progress)
                yield progress
        except FirmwareExit as ending:
            # After an exit that the trace expects, its other checks see what the firmware left.
            if ExitCheck not in self.trace.kinds:
                remedy = f"if it should, add `{ExitCheck(ending.status)}`"
                raise CheckFailed(f"{ending}; {remedy}") from None
            self.checker.exit_status = ending.status

    def _take(self, step: Step) -> Iterator[Progress]:
        action = step.action
        assert isinstance(action, Check | Set)
        steers = step.within or isinstance(action, Set)
        if steers and not self.cut_short and (reason := self.device.lacks(action.needs)):
            self.cut_short = f"the trace cannot go on from line {step.line}, as {reason}"
            self.outcome.skip(self.cut_short)
        elif self.cut_short:
            if isinstance(action, Check):
                self.outcome.skip(self.cut_short)
        elif step.within:
            limit = step.within.counted_in(self.trace.clock, self.trace.header.frame_period_ns)
            yield from self._wait(step, limit)
            self.checker.has_waited(step, self.outcome.waited.get(step.line, 0))
        else:
            with self._judging(step):
                if isinstance(action, Set):
                    carry_out(action, self._variables(), self.device)
                else:
                    self.checker.check(step)

    def _wait(self, step: Step, limit: int) -> Iterator[Progress]:
        checker, check, waited = self.checker, step.action, 0
        limit = self._new_pictures.get(step.line, limit)
        view = None
        first_seen: dict[int, int] = {}  # when, by the picture's checksum
        if isinstance(check, ScreenCheck) and not checker.renewals:
            with self._judging(step):
                if (checker.baseline_of(check) if check.baseline else check.crc) is None:
                    limit = 0
        elif isinstance(check, ScreenCheck) and step.line not in self._new_pictures:
            view = checker.view(check)
        while True:
            now = step._replace(at=step.at + waited)
            is_last = waited >= limit or checker.exit_status is not None
            with self._judging(now):
                if (view or not is_last) and checker.look(now):
                    return
                if view:
                    since = first_seen.setdefault(view.checksum(), waited)
                    if is_last and since == limit:
                        raise Mismatch("the screen is still changing, so --update cannot renew it")
                    if is_last:
                        raise NewPicture(step.line, since)
                elif is_last:
                    checker.check(now)
            if is_last:
                return
            waited = self.outcome.waited[step.line] = min(waited + LOOK[self.trace.clock], limit)
            picture = self._has_picture(step.at + waited)
            yield from self._run_to(step.at + waited, [], picture=picture)

    @contextmanager
    def _judging(self, step: Step | None = None) -> Iterator[None]:
        """Between steps, only a budget can fail."""
        try:
            with prefixed(f"{self.trace.path}:{step.line}:") if step else nullcontext():
                yield
        except Mismatch as mismatch:
            failed = mismatch.budget or step
            assert failed
            self._fail(failed, mismatch)

    def _fail(self, step: Step, mismatch: Mismatch) -> None:
        failure = Failure(step.at if mismatch.at is None else mismatch.at, mismatch.reason)
        if isinstance(step.action, Budget) and mismatch.at is None:
            failure.at = self.device.position
        failure.line, failure.check = step.line, step.text
        failure.lacks_baseline, outcome = mismatch.lacks_baseline, self.outcome
        if not outcome.failures:  # only one gets a page of its own
            failure.pictures = pictures_of(mismatch)
            self._add_picture(failure)
        outcome.failures.append(failure)
        if not self._keep_going:
            raise _Failed
        if isinstance(step.action, ScreenCheck):
            note_changed_picture(outcome, step, mismatch)

    def _add_picture(self, failure: Failure) -> None:
        if "actual" not in failure.pictures and not self.device.lacks(Capability.QUICK_PICTURES):
            with suppress(HwgameError):
                failure.pictures["actual"] = self.device.picture()

    def write_renewals(self, target: Target) -> None:
        """After an update that reached the end. One that failed on the way changes nothing."""
        renewals, trace, outcome = self.checker.renewals, self.trace, self.outcome
        assert renewals is not None
        if outcome.failure:
            outcome.note("nothing was updated; --update renews only pictures and sound digests")
            return
        firmware_sha256, game = target.sha256, None if target.port else target.game
        hashes = {}
        said = renewals.said
        if firmware_sha256 and trace.header.firmware_sha256 not in (None, firmware_sha256):
            hashes["firmware"] = firmware_sha256
            said.append("renewed the firmware's hash")
        if target.sd_sha256 and trace.header.sd_sha256 not in (None, target.sd_sha256):
            hashes["sd"] = target.sd_sha256
            said.append("renewed the SD card's hash")
        listing = listing_of(game.own) if game and trace.header.files_sha256 else ()
        if game and listing not in ((), trace.header.listing):
            hashes["files"] = game.sha256
            said.append("renewed the files' hash")
        settings = _overridden(trace.header, target)
        said += (f"moved to {name} {value}" for name, value in settings.items())
        if edits := bool(renewals.lines or hashes or settings):
            renewals.guard.check(trace.path)
        for path, data in renewals.files.items():
            renewals.guard.write(path, data)
        if edits:
            edit_trace(trace.path, renewals.lines, hashes, listing, settings)
        outcome.updates += said
        if not (self.device.lacks(Capability.PICTURES) or self.cut_short):
            in_use = {checksum_picture(trace.path, crc) for crc in renewals.checksums}
            remove_checksum_pictures(trace.path, in_use | renewals.baselines, renewals.guard)


def _overridden(header: Header, target: Target) -> dict[str, str]:
    """The lines that the run did not follow. Renewed checks would fail under the old ones."""
    settings = {}
    if frame_at := target.frame_at:
        if frame_at.place != header.frame_at:
            settings["frame-at"] = frame_at.place
        if frame_at.period_ns and frame_at.period_ns != header.frame_period_ns:
            settings["frame-period"] = time_text(frame_at.period_ns)
    if target.timing != header.timing:
        settings["timing"] = str(target.timing)
    return settings
