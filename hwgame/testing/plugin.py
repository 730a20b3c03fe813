"""The pytest plugin. Every pytest run imports it, so the rest is imported only when it is used."""

from __future__ import annotations

import os
import re
import sys
import tempfile
import warnings
from collections.abc import Callable, Generator, Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pytest

from hwgame.hal import HwgameError

if TYPE_CHECKING:
    from hwgame.hal.durations import Duration

    from ..python.files import Folders
    from ..replay.job import Settings
    from .handheld import Handheld

USAGE_EXIT_CODE = pytest.ExitCode.USAGE_ERROR
REMARK = "hwgame"
"""The name of the user property that carries a remark from a worker to the summary."""
NOTE = "hwgame-collection"
"""The same, for one that is about no test."""
_ATTACHED = pytest.StashKey[list[str]]()
_UPDATE = pytest.StashKey[str]()
"""The folder in which all workers settle baselines."""
_TRACES = pytest.StashKey[dict[str, Path]]()
_LEFT_OUT = pytest.StashKey[list[Path]]()


def pytest_addoption(parser: pytest.Parser) -> None:
    add = parser.getgroup("hwgame").addoption
    add("--hwgame-board", action="append", metavar="NAME", help="test on this board; repeatable")
    add("--hwgame-boards", metavar="FILE", help="a TOML file of your own boards")
    add("--hwgame-firmware", metavar="FIRMWARE", help="use this for traces, and as the default")
    add("--hwgame-update", action="store_true", help="create or update baselines")
    add("--hwgame-port", metavar="PORT", help="test on the board at this port, or at `auto`")
    add(
        "--hwgame-probe",
        metavar="PROBE",
        help="test on the board at this debug probe, or at `auto`",
    )
    add("--hwgame-flash", action="store_true", help="flash the board if it holds another build")
    add("--hwgame-drive", metavar="DIR", help="where that board's boot drive appears")
    add("--hwgame-engine", default="native", help="native, interpreter or unicorn")
    parser.addini("hwgame_board", "the boards to test on", type="args")
    parser.addini("hwgame_boards", "a TOML file of your own boards")
    parser.addini("hwgame_files", "a Python game's folders, for the default firmware", type="args")
    parser.addini("hwgame_firmware", "the default firmware; without it, the root folder's game")
    parser.addini("hwgame_frame_at", "where the default firmware's frames end")
    parser.addini("hwgame_frame_period", "how far its clock moves in each frame")


def pytest_configure(config: pytest.Config) -> None:
    config.stash[_TRACES], config.stash[_LEFT_OUT] = {}, []
    if shared := getattr(config, "workerinput", {}).get("hwgame_update"):
        config.stash[_UPDATE] = shared
    elif config.getoption("hwgame_update"):
        folder = tempfile.TemporaryDirectory(prefix="hwgame-")
        config.add_cleanup(folder.cleanup)
        config.stash[_UPDATE] = folder.name
    on_board = config.getoption("hwgame_port") or config.getoption("hwgame_probe")
    if on_board and config.getoption("numprocesses", None):
        raise pytest.UsageError("one board cannot serve several workers; leave out -n")
    if on_board:
        if len(config.getoption("hwgame_board") or []) > 1:
            raise pytest.UsageError("a port has one board; give --hwgame-board once")
    elif config.getoption("hwgame_flash") or config.getoption("hwgame_drive"):
        raise pytest.UsageError("--hwgame-flash and --hwgame-drive need --hwgame-port")


@pytest.hookimpl(optionalhook=True)
def pytest_configure_node(node: Any) -> None:
    node.workerinput["hwgame_update"] = node.config.stash.get(_UPDATE, None)


def _chosen_boards(config: pytest.Config) -> list[str]:
    given = ",".join(config.getoption("hwgame_board") or [])
    if boards := list(dict.fromkeys(re.findall(r"[^\s,]+", given.lower()))):
        return boards
    if _ATTACHED not in config.stash:
        config.stash[_ATTACHED] = _attached_board(config)
    return config.stash[_ATTACHED]


def _attached_board(config: pytest.Config) -> list[str]:
    """The board that is attached, by its agent's word or else as the only one configured."""
    if not (name := config.getoption("hwgame_port") or config.getoption("hwgame_probe")):
        return []
    from hwgame.hal.device.serial_port import choose_port, named_port

    from ..usb.flash.reboot import identify

    if config.getoption("hwgame_port"):
        with suppress(HwgameError):  # each test will say what is wrong with the port
            port = named_port(choose_port(name))
            if not (port.python or config.getini("hwgame_files")) and (identity := identify(port)):
                return [identity.board.lower()]
    configured = [board.lower() for board in config.getini("hwgame_board")]
    if len(configured) > 1:
        pytest.exit(f"{name} does not say which board it is; add --hwgame-board", USAGE_EXIT_CODE)
    return configured


def _path(config: pytest.Config, name: str, ini: bool = False) -> Path | None:
    if given := config.getoption(name):
        return Path(given)
    return _firmware_path(config, config.getini(name)) if ini and config.getini(name) else None


def _firmware_path(config: pytest.Config, name: str | os.PathLike[str]) -> Path:
    """From the root folder. A name that is not there may be a bundled game's."""
    from hwgame.firmware import bundled_games

    path = config.rootpath / name
    return path if path.exists() else bundled_games().get(str(name).lower(), path)


def _settings(config: pytest.Config) -> Settings:
    from ..replay.baselines import Update
    from ..replay.job import Settings
    from ..replay.page import FAILURES

    return Settings(
        firmware=_path(config, "hwgame_firmware"),
        boards=_path(config, "hwgame_boards", ini=True),
        engine=config.getoption("hwgame_engine"),
        port=config.getoption("hwgame_port"),
        probe=config.getoption("hwgame_probe"),
        flash=config.getoption("hwgame_flash"),
        drive=_path(config, "hwgame_drive"),
        update=Update(Path(config.stash[_UPDATE])) if _UPDATE in config.stash else None,
        failures=config.rootpath / FAILURES,
    )


# The fixtures


def pytest_generate_tests(metafunc: pytest.Metafunc) -> None:
    marks = metafunc.definition.iter_markers("parametrize")
    own = any("hwgame_board" in str(mark.args[:1]) for mark in marks)
    if "hwgame_board" in metafunc.fixturenames and not own:
        config = metafunc.config
        if boards := _chosen_boards(config) or config.getini("hwgame_board"):
            metafunc.parametrize("hwgame_board", boards)


@pytest.fixture
def hwgame_board(pytestconfig: pytest.Config) -> str:
    """The name of the board under test."""
    from hwgame.firmware.settings import default_board

    firmware = _path(pytestconfig, "hwgame_firmware", ini=True)
    boards = _path(pytestconfig, "hwgame_boards", ini=True)
    board = default_board(firmware, pytestconfig.rootpath, boards=boards)
    return board.name if board else "picopad"


@pytest.fixture
def handheld(
    request: pytest.FixtureRequest, hwgame_board: str
) -> Iterator[Callable[..., Handheld]]:
    """handheld(firmware=None, *, board=None, seed=0, frame_at=None, ...) starts a game."""
    from hwgame.emulator.timing import FIRST_TIMING
    from hwgame.hal.durations import to_ns

    from ..python.files import as_folders
    from ..replay.page import failure_folder
    from .handheld import Handheld

    config, started = request.config, list[Handheld]()
    settings = _settings(config)

    def start(
        firmware: str | os.PathLike[str] | None = None,
        *,
        board: str | None = None,
        seed: int = 0,
        symbols: str | os.PathLike[str] | None = None,
        files: Folders = None,
        frame_at: str | int | None = None,
        frame_period: Duration | None = None,
        timing: int = FIRST_TIMING,
        semihosting: bool = False,
    ) -> Handheld:
        if settings.is_board and started:
            started[-1].close()
        usual = _path(config, "hwgame_firmware", ini=True) or config.rootpath
        if files is None and not firmware:
            files = config.getini("hwgame_files")
        if frame_at is None and not firmware:
            frame_at = config.getini("hwgame_frame_at") or None
            frame_period = frame_period or config.getini("hwgame_frame_period") or None
        target = replace(
            settings,
            firmware=_firmware_path(config, firmware) if firmware else usual,
            symbols=config.rootpath / symbols if symbols else None,
            files=tuple(config.rootpath / folder for folder in as_folders(files)),
            frame_at=hex(frame_at) if isinstance(frame_at, int) else frame_at,
            frame_period_ns=None if frame_period is None else to_ns(frame_period),
            timing=timing,
        ).target(board or hwgame_board, seed=seed, semihosting=semihosting)
        if target.probe is not None:
            from ..record.buffer_search import tried_on_emulator

            target = tried_on_emulator(target)
        failures = failure_folder(settings.failures, request.node.nodeid)
        started.append(Handheld(target, request.path, failures, settings.update))
        return started[-1]

    yield start
    for game in started:
        game.close()
        request.node.user_properties += [(REMARK, remark) for remark in game._remarks]


@pytest.hookimpl(tryfirst=True)
def pytest_runtest_makereport(item: pytest.Item, call: pytest.CallInfo[None]) -> None:
    """An error that hwgame explains is shown at the test's line, without hwgame's own frames."""
    failure = call.excinfo
    uses_fixture = "handheld" in getattr(item, "fixturenames", ())
    if failure and isinstance(failure.value, HwgameError) and uses_fixture:
        entry = failure.tb
        while entry.tb_next:
            if entry.tb_next.tb_frame.f_globals.get("__name__", "").startswith("hwgame."):
                entry.tb_next = None
            else:
                entry = entry.tb_next


# Traces as tests


def pytest_collect_file(file_path: Path, parent: pytest.Collector) -> pytest.Collector | None:
    if file_path.suffix.lower() != ".trace":
        return None
    from ..trace.find import why_skipped

    stash = parent.config.stash
    if why_skipped(file_path) and not parent.session.isinitpath(file_path):
        stash[_LEFT_OUT].append(file_path)
        return None
    if stash[_TRACES].setdefault(os.path.realpath(file_path), file_path) != file_path:
        return None  # a link has led to it again
    return TraceFile.from_parent(parent, path=file_path)


@pytest.hookimpl(wrapper=True)
def pytest_ignore_collect(
    collection_path: Path, config: pytest.Config
) -> Generator[None, bool | None, bool | None]:
    ignored = yield
    if ignored and any(map(collection_path.match, config.getini("norecursedirs"))):
        config.stash[_LEFT_OUT].append(collection_path)
    return ignored


def pytest_collection_finish(session: pytest.Session) -> None:
    """Say which traces were left out, unless the project has nothing to do with hwgame."""
    stash = session.config.stash
    if not (
        stash[_TRACES] or any("handheld" in getattr(i, "fixturenames", ()) for i in session.items)
    ):
        return
    from ..trace.find import SUFFIX, skipped_folder_note, why_skipped

    # pytest goes round a loop of links, and meets the same folder under many names.
    nearest_last = sorted(stash[_LEFT_OUT], key=lambda path: -len(path.parts))
    for path in sorted({os.path.realpath(path): path for path in nearest_last}.values()):
        is_trace = path.suffix.lower() == SUFFIX
        note = why_skipped(path) if is_trace else skipped_folder_note(path)
        if note and session.items:
            session.items[0].user_properties.append((NOTE, note))


class TraceFile(pytest.File):
    def collect(self) -> Iterator[pytest.Item]:
        yield TraceItem.from_parent(self, name="replay")


class TraceItem(pytest.Item):
    def runtest(self) -> None:
        from ..replay.job import replay_trace
        from ..trace import read_trace

        settings, boards = _settings(self.config), _chosen_boards(self.config)
        trace = read_trace(self.path, settings.boards)
        if boards and trace.board.name not in boards:
            pytest.skip(f"it is for {trace.board.name}")
        outcome = replay_trace(trace, settings)
        if outcome.failure:
            pytest.fail("\n".join([outcome.failure_text, *outcome.remarks]), pytrace=False)
        self.user_properties += [(REMARK, remark) for remark in outcome.remarks]
        if outcome.is_skipped:
            pytest.skip("; ".join(outcome.skipped))

    def repr_failure(self, excinfo: pytest.ExceptionInfo[BaseException], style: Any = None) -> Any:
        if isinstance(excinfo.value, HwgameError):
            return str(excinfo.value)
        return super().repr_failure(excinfo, style)

    def reportinfo(self) -> tuple[Path, int, str]:
        return self.path, 0, self.path.name


def pytest_sessionfinish(session: pytest.Session) -> None:
    """pytest hides what a build printed. This hook also passes `-W error`, and leaves a worker."""
    report = sys.modules.get("hwgame.firmware.report")
    for text in report.shown if report else ():
        message = warnings.WarningMessage(UserWarning(text), UserWarning, "hwgame build", 0)
        session.config.hook.pytest_warning_recorded.call_historic(
            kwargs={"warning_message": message, "when": "runtest", "nodeid": "", "location": None}
        )


def pytest_terminal_summary(terminalreporter: Any) -> None:
    reports = [report for reports in terminalreporter.stats.values() for report in reports]
    remarks = {
        f"{report.nodeid}: {text}" if name == REMARK else text: None
        for report in reports
        for name, text in getattr(report, "user_properties", ())
        if name in (REMARK, NOTE)
    }
    if remarks:
        terminalreporter.section("hwgame")
        terminalreporter.line("\n".join(remarks))
