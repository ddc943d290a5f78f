"""Imports point down the layout in docs/architecture.md, and never in a circle."""

import ast
import re
import subprocess
import sys
from collections import defaultdict
from graphlib import TopologicalSorter
from pathlib import Path

import limpet

SOURCE = Path(limpet.__file__).parent
PAGE = (Path(__file__).parent.parent / "docs" / "architecture.md").read_text(encoding="utf-8")
ROWS = re.findall(r"^\| (`.*?) \|", PAGE.partition("## Layout")[2].partition("\n## ")[0], re.MULTILINE)
DEPTHS = {name: depth for depth, row in enumerate(ROWS) for name in re.findall(r"`(\w+)", row)}
MODULES = {
    file.relative_to(SOURCE).with_suffix("").parts: file
    for file in SOURCE.rglob("*.py")
    if not file.relative_to(SOURCE).parts[0].startswith("__")
}


def imports():
    """Each module with each that it imports, lazily or not, as the parts of their paths."""
    for module, file in MODULES.items():
        for node in ast.walk(ast.parse(file.read_text(encoding="utf-8"))):
            if isinstance(node, ast.ImportFrom) and f"{node.module}.".startswith("limpet."):
                package = node.module.split(".")[1:]
                for name in node.names:
                    meant = [(*package, name.name), (*package,), (*package, "__init__")]
                    yield module, next(each for each in meant if each in MODULES)


def test_the_layout_names_everything():
    assert {module[0] for module in MODULES} == DEPTHS.keys() - {"migrations"}


def test_imports_point_down():
    assert [(module, used) for module, used in imports() if DEPTHS[used[0]] < DEPTHS[module[0]]] == []


def test_no_modules_or_packages_import_each_other_in_a_circle():
    modules, packages = defaultdict(set), defaultdict(set)
    for module, used in imports():
        modules[module].add(used)
        parting = next(place for place, name in enumerate(module) if name != used[place]) + 1
        if "__init__" not in (module[parting - 1], used[parting - 1]):
            packages[module[:parting]].add(used[:parting])
    assert list(TopologicalSorter(modules).static_order())
    assert list(TopologicalSorter(packages).static_order())


def test_nothing_heavy_loads_before_it_is_needed():
    script = "import sys, limpet.cli.chat, limpet.assistant; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout
    assert not {"aiohttp", "numpy", "rich", "prompt_toolkit", "keyring", "mcp", "yaml"} & set(loaded.split())
