"""Imports point down the layout in docs/architecture.md."""

import ast
import subprocess
import sys
from pathlib import Path

import limpet

SOURCE = Path(limpet.__file__).parent
LAYERS = [
    {"__init__", "__main__", "cli"},
    {"server"},
    {"channels"},
    {"voice"},
    {"importers", "jobs", "research", "backup", "onboarding", "checkup"},
    {"crab"},
    {"assistant"},
    {"chat"},
    {"runner", "attachments"},
    {"staging"},
    {"equipment"},
    {"integrations"},
    {"home"},
    {"agents"},
    {"schedule"},
    {"tools"},
    {"notifications", "writing", "colony"},
    {"files"},
    {"memory"},
    {"models", "workers"},
    {"core"},
]
"""Whatever is not named lies at the bottom."""


def depth(name):
    return next((number for number, layer in enumerate(LAYERS) if name in layer), len(LAYERS))


def test_imports_point_down():
    upward = [
        f"{file.relative_to(SOURCE)} imports {node.module}"
        for file in SOURCE.rglob("*.py")
        for node in ast.walk(ast.parse(file.read_text(encoding="utf-8")))
        if isinstance(node, ast.ImportFrom) and (node.module or "").startswith("limpet.")
        if depth(node.module.split(".")[1]) < depth(file.relative_to(SOURCE).parts[0].removesuffix(".py"))
    ]
    assert upward == []


def test_nothing_heavy_loads_before_it_is_needed():
    script = "import sys, limpet.cli.chat, limpet.assistant; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout
    assert not {"aiohttp", "numpy", "rich", "prompt_toolkit", "keyring", "mcp", "yaml"} & set(loaded.split())
