import os
import subprocess
import sys

SCRIPT = """
import sys
import numpy as np
from csiwatch.compiled import kernel

@kernel()
def squares(count):
    return np.arange(count) ** 2

print(squares(4).sum(), "scipy.linalg" in sys.modules)
"""


def run(script, **environment):
    if not script.exists():
        script.write_text(SCRIPT)
    inherited = {name: value for name, value in os.environ.items() if name != "NUMBA_CACHE_DIR"}
    return subprocess.run(
        [sys.executable, script],
        env=inherited | environment,
        capture_output=True,
        text=True,
        check=True,
    )


def test_only_the_first_run_compiles_and_it_says_so(tmp_path):
    first, second = run(tmp_path / "job.py"), run(tmp_path / "job.py")
    assert first.stdout.startswith("14 ")
    assert first.stderr.count("compiling") == 1
    assert (second.stdout, second.stderr) == ("14 False\n", "")


def test_a_damaged_cache_is_compiled_anew(tmp_path):
    run(tmp_path / "job.py")
    for file in tmp_path.glob("__pycache__/*.nb?"):
        file.write_bytes(file.read_bytes()[:40])
    assert "compiling" in run(tmp_path / "job.py").stderr
    assert run(tmp_path / "job.py").stdout == "14 False\n"


def test_another_process_may_fill_the_cache(tmp_path):
    (tmp_path / "job.py").write_text(
        "import subprocess, sys\n"
        "from csiwatch.compiled import cache_fillers\n"
        "def fill(function, signature):\n"
        "    print(function.__name__, *signature)\n"
        "    subprocess.run([sys.executable, __file__, 'child'], capture_output=True)\n"
        "cache_fillers += [fill] * (len(sys.argv) == 1)\n"
        f"{SCRIPT}print(len(squares.stats.cache_hits))"
    )
    assert run(tmp_path / "job.py").stdout.split() == ["squares", "int64", "14", "False", "1"]


def test_it_runs_where_no_cache_can_be_written(tmp_path):
    blocked = tmp_path / "__pycache__"
    blocked.touch()  # a file in the folder's place stops root too
    ran = run(tmp_path / "job.py", HOME=str(blocked), XDG_CACHE_HOME=str(blocked))
    assert ran.stdout.startswith("14 ")


def test_numbas_public_cache_is_used_if_the_private_one_changes(tmp_path):
    (tmp_path / "job.py").write_text(
        "from numba.core.caching import FunctionCache\n"
        "load = FunctionCache._load_overload\n"
        "FunctionCache._load_overload = lambda *a, new: None\n"
        "FunctionCache.load_overload = lambda *a: a[2].refresh() or load(*a)\n"
        f"{SCRIPT}print(type(squares._cache).__name__, len(squares.stats.cache_hits))"
    )
    assert [run(tmp_path / "job.py").stdout.split()[2:] for _ in range(2)] == [
        ["FunctionCache", "0"],
        ["FunctionCache", "1"],
    ]


def test_helpers_take_their_callers_options(tmp_path):
    (tmp_path / "job.py").write_text(
        "import numpy as np\n"
        "from csiwatch.compiled import helper, kernel\n"
        "tail = helper(lambda values: values[1:])\n"
        "share = helper(lambda values, whole: values[1] / whole)\n"
        "divide = kernel(allocates=False)(lambda values: share(values, 0))\n"
        "shorten = kernel()(lambda values: tail(values + 1))\n"
        "print(divide(np.ones(2)), *shorten(np.arange(3)), share([1, 6], 2))\n"
    )
    assert run(tmp_path / "job.py").stdout == "inf 2 3 3.0\n"
