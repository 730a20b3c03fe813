"""The shape of the project: who may import whom, what the wheel lists, and the docs' links."""

import ast
import re
import tomllib
from graphlib import TopologicalSorter
from importlib.util import resolve_name
from pathlib import Path

import pytest

import hwgame
from hwgame.cli import main

ROOT = Path(__file__).parents[1]
MAY_IMPORT = {
    "hal": set(),
    "emulator": {"hal"},
    "firmware": {"hal"},
    "hwgame": {"hal", "emulator", "firmware"},
    "cli": {"hal", "emulator", "firmware", "hwgame"},
}
DOCS = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]


def package_of(path):
    return ".".join(("hwgame", *path.relative_to(ROOT).parent.parts)).replace(".hwgame", "", 1)


def imported_names(path):
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            module = resolve_name("." * node.level + (node.module or ""), package_of(path))
            yield from (f"{module}.{alias.name}" for alias in node.names)


def imported_layers(path):
    for top, below, *_ in (f"{name}.".split(".") for name in imported_names(path)):
        if top == "hwgame":
            yield below if below in MAY_IMPORT else "hwgame"


@pytest.mark.parametrize("layer", MAY_IMPORT)
def test_a_layer_imports_only_those_below_it(layer):
    paths = (path for path in (ROOT / layer).rglob("*.py") if path.name != "__main__.py")
    used = {name: path for path in paths for name in imported_layers(path)}
    assert used
    assert {
        name: path for name, path in used.items() if name not in {layer} | MAY_IMPORT[layer]
    } == {}


@pytest.mark.parametrize("layer", ["hal", "hwgame"])
def test_sub_folders_form_no_cycle(layer):
    groups = {package_of(init): init.parent for init in (ROOT / layer).glob("*/__init__.py")}
    uses = {
        group: {
            other
            for path in folder.rglob("*.py")
            for name in imported_names(path)
            for other in groups.keys() - {group}
            if f"{name}.".startswith(f"{other}.")
        }
        for group, folder in groups.items()
    }
    assert any(uses.values())
    TopologicalSorter(uses).prepare()


def test_only_the_emulator_runs_its_machine_or_uses_its_private_names():
    pattern = re.compile(r"machine\.run_until\(|emulator\._[a-z]")
    paths = [*(ROOT / "hwgame").rglob("*.py"), *(ROOT / "cli").glob("*.py")]
    found = [path.name for path in paths if pattern.search(path.read_text(encoding="utf-8"))]
    assert found == ["emulator.py"]


def test_the_wheel_lists_every_package():
    listed = tomllib.loads((ROOT / "pyproject.toml").read_text())["tool"]["setuptools"]["packages"]
    inits = (path for layer in MAY_IMPORT for path in (ROOT / layer).rglob("__init__.py"))
    assert sorted(listed) == sorted(map(package_of, inits))


CORE = ROOT / "emulator" / "core"
# From the bottom up. The folders of one row do not know each other.
CORE_ROWS = ["api", "base", "bus wires rom", "cpu blocks dma pio", "engines", "inspect", "machine"]


def core_trespasses(sources):
    """Includes and calls that go upwards or sideways, other than by base/signals.h."""
    rows = {folder: row for row, folders in enumerate(CORE_ROWS) for folder in folders.split()}
    code = {name: re.sub("//.*", "", text) for name, text in sources.items()}
    signals = set(re.findall(r"(?m)^\w.*?(\w+)\(", code["base/signals.h"]))
    definition = re.compile(r"(?m)^(?!static)\w[^\n(]*?(\w+)\([^;{]*\) \{")
    homes = {found: name for name in code for found in definition.findall(code[name])}
    for name, text in code.items():
        used = {word: homes[word] for word in re.findall(r"\w+", text) if word in homes}
        used |= {path: path for path in re.findall(r'#include "(.*/.*)"', text)}
        for word, home in used.items():
            ours, theirs = name.split("/")[0], home.split("/")[0]
            # In blocks/, each C file is a block of its own.
            apart = ours == "blocks" and name[-1] == home[-1] == "c" and name != home
            allowed = (ours == theirs and not apart) or rows[theirs] < rows[ours]
            # The engine's hooks are compiled only where the profiler includes the engine.
            hook = name.startswith("engines/interpreter") and word.startswith("profile_")
            if not (allowed or hook or word in signals or ours == "api"):
                yield name, word


def test_the_cores_folders_form_no_cycle_and_its_blocks_meet_by_signals():
    paths = CORE.rglob("*.[ch]")
    sources = {path.relative_to(CORE).as_posix(): path.read_text("utf-8") for path in paths}
    assert list(core_trespasses(sources)) == []
    for name, line, word in [
        ("blocks/spi.c", "uart_sync(m, 0);", "uart_sync"),
        ("dma/dma.c", "pio_advance(m);", "pio_advance"),
        ("bus/bus.c", '#include "cpu/cpu.h"', "cpu/cpu.h"),
    ]:
        assert list(core_trespasses(sources | {name: f"{sources[name]} {line}"})) == [(name, word)]


def anchors(path):
    headings = re.findall(r"(?m)^#+ (.*)", path.read_text(encoding="utf-8"))
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", DOCS, ids=lambda path: path.name)
def test_links_lead_somewhere(page):
    text = re.sub(r"(?s)```.*?```", "", page.read_text(encoding="utf-8"))
    broken = []
    for name, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", text):
        target = page.parent / name if name else page
        if not target.exists() or (anchor and anchor not in anchors(target)):
            broken.append(f"{name}#{anchor}")
    assert broken == []


def test_every_page_option_and_export_is_documented():
    readme, manual = DOCS[0].read_text(), "".join(page.read_text(encoding="utf-8") for page in DOCS)
    assert [page.name for page in DOCS[1:] if page.relative_to(ROOT).as_posix() not in readme] == []
    commands = [main.get_command(None, name) for name in main.list_commands(None)]
    flags = [option.opts for command in commands for option in command.params]
    words = [names for names in flags if names[0][0] == "-"] + [[name] for name in hwgame.__all__]
    assert [names for names in words if not any(name in manual for name in names)] == []
