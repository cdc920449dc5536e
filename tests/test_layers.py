"""Imports point down the list of layers, and methods meet only at their public names."""

import ast
from pathlib import Path

import howhard

ROOT = Path(howhard.__file__).parent
LAYERS = [
    {"__main__"},
    {"cli"},
    {"__init__"},
    {"result"},
    {"report"},
    {"methods"},
    {"models"},
    {"features", "stats"},
    {"data"},
    {"errors", "arrays", "progress", "version"},
]
DEPTH = {name: depth for depth, layer in enumerate(LAYERS) for name in layer}


def imports():
    """(importing module, imported module) as name tuples below `howhard`."""
    for path in sorted(ROOT.rglob("*.py")):
        module = path.relative_to(ROOT).with_suffix("").parts
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.ImportFrom):
                assert node.level == 0, f"{path} uses a relative import"
                names = [node.module]
            else:
                names = [alias.name for alias in node.names] if isinstance(node, ast.Import) else []
            for name in names:
                if name.startswith("howhard."):
                    yield module, tuple(name.split(".")[1:])


def test_imports_point_down():
    assert [(a, b) for a, b in imports() if DEPTH[b[0]] < DEPTH[a[0]]] == []


def test_a_method_uses_another_through_its_public_names():
    between = [(a, b) for a, b in imports() if a[0] == b[0] == "methods" and a[1] != b[1]]
    assert [(a, b) for a, b in between if len(b) > 2] == []


def test_the_report_computes_no_statistics():
    assert [(a, b) for a, b in imports() if a[0] == "report" and b[0] == "stats"] == []
