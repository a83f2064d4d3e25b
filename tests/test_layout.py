import ast
import subprocess
import sys
from pathlib import Path

import pytest

import csiwatch

PACKAGE = Path(csiwatch.__file__).parent
PUBLIC = set(csiwatch.__all__)
TOP_TO_BOTTOM = [
    "__main__",
    "cli",
    "live",
    "evaluation",
    "plots",
    "identity",
    "motion",
    "simulation",
    "formats",
    "batch",
    "recording",
    "intervals",
    "compiled",
    "errors",
]


def imported_layers(file):
    for node in ast.walk(ast.parse(file.read_text(encoding="utf-8"))):
        if isinstance(node, ast.ImportFrom):
            assert not node.level, f"{file} has a relative import"
            names = [f"{node.module}.{alias.name}" for alias in node.names]
        else:
            names = [alias.name for alias in node.names] if isinstance(node, ast.Import) else []
        for name in (name.split(".")[1] for name in names if name.startswith("csiwatch.")):
            yield getattr(csiwatch, name).__module__.split(".")[1] if name in PUBLIC else name


@pytest.mark.parametrize("layer", TOP_TO_BOTTOM)
def test_imports_point_down(layer):
    files = [*PACKAGE.glob(f"{layer}.py"), *PACKAGE.glob(f"{layer}/**/*.py")]
    allowed = {*TOP_TO_BOTTOM[TOP_TO_BOTTOM.index(layer) :], "__version__"}
    assert files
    assert [
        (f.name, name) for f in files for name in imported_layers(f) if name not in allowed
    ] == []


def test_every_module_has_a_layer():
    found = {
        file.relative_to(PACKAGE).parts[0].removesuffix(".py") for file in PACKAGE.rglob("*.py")
    }
    assert found == {*TOP_TO_BOTTOM, "__init__"}


def test_the_command_starts_without_heavy_libraries():
    code = "import sys, csiwatch.cli; print(*sys.modules)"
    loaded = subprocess.run(
        [sys.executable, "-c", code], capture_output=True, text=True, check=True
    )
    assert not {"numpy", "numba", "scipy", "matplotlib", "torch"} & set(loaded.stdout.split())


def test_every_public_name_exists_and_is_documented():
    assert all(getattr(csiwatch, name).__doc__ for name in csiwatch.__all__)
