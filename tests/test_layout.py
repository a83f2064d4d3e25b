import ast
import re
import subprocess
import sys
from collections import Counter
from graphlib import TopologicalSorter
from pathlib import Path

import csiwatch

PACKAGE = Path(csiwatch.__file__).parent
PUBLIC = set(csiwatch.__all__)
TOP_TO_BOTTOM = [
    *("__main__", "cli", "live", "evaluation", "plots", "collection"),
    *("site", "home", "offline", "pipeline"),
    *("identity", "presence_detection", "motion", "signal", "simulation", "formats", "batch"),
    *("events", "recording", "preview"),
    *("intervals", "arrays", "blas", "replacing", "compiled", "lanes", "methods", "errors"),
    "wording",
]
FILES = {
    ".".join(file.relative_to(PACKAGE.parent).with_suffix("").parts).removesuffix(".__init__"): file
    for file in PACKAGE.rglob("*.py")
    if file != PACKAGE / "__init__.py"
}


def imported_by(module):
    """Also inside functions and for type checking."""
    for node in ast.walk(ast.parse(FILES[module].read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names if alias.name in FILES)
        elif isinstance(node, ast.ImportFrom):
            assert not node.level, f"{module} has a relative import"
            for name in (alias.name for alias in node.names):
                if node.module == "csiwatch" and name in PUBLIC:
                    yield getattr(csiwatch, name).__module__
                else:
                    yield from [it for it in (f"{node.module}.{name}", node.module) if it in FILES][
                        :1
                    ]


def depth(module):
    return TOP_TO_BOTTOM.index(module.split(".")[1])


def test_imports_point_down():
    assert [(a, b) for a in FILES for b in imported_by(a) if depth(b) < depth(a)] == []
    assert {module.split(".")[1] for module in FILES} == set(TOP_TO_BOTTOM)


def test_no_files_import_each_other_in_a_circle():
    order = TopologicalSorter({module: set(imported_by(module)) for module in FILES}).static_order()
    assert set(order) == set(FILES)


def test_formats_does_not_import_batch():
    used = {it for module in FILES if ".formats" in module for it in imported_by(module)}
    assert not [module for module in used if ".batch" in module]


def test_one_name_means_one_class():
    trees = (ast.parse(file.read_text(encoding="utf-8")) for file in FILES.values())
    names = Counter(it.name for tree in trees for it in tree.body if isinstance(it, ast.ClassDef))
    assert [name for name, count in names.items() if count > 1 and name[0] != "_"] == []


def test_sites_and_monitors_name_no_flag_or_command():
    """Their callers may be Python programs. A bare string is a docstring."""
    for module, file in FILES.items():
        if module.split(".")[1] in ("site", "live"):
            nodes = list(ast.walk(ast.parse(file.read_text(encoding="utf-8"))))
            bare = {it.value for it in nodes if isinstance(it, ast.Expr)}
            texts = [str(it.value) for it in {*nodes} - bare if isinstance(it, ast.Constant)]
            assert [it for it in texts if re.search("--[a-z]|`csiwatch ", it)] == []


def test_the_command_starts_without_heavy_libraries():
    code = "import sys, csiwatch.cli; print(*sys.modules)"
    loaded = subprocess.run(
        [sys.executable, "-c", code], capture_output=True, text=True, check=True
    )
    assert not {"numpy", "numba", "scipy", "matplotlib", "torch"} & set(loaded.stdout.split())


def test_every_public_name_exists_and_is_documented():
    assert all(getattr(csiwatch, name).__doc__ for name in csiwatch.__all__)


def test_the_public_packages_are_there_after_importing_csiwatch():
    code = "import csiwatch as c; c.InputError, c.motion.explain, c.signal.doppler, c.batch.run"
    subprocess.run([sys.executable, "-c", code], check=True)
