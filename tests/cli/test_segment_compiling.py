import os
import subprocess
import sys

from csiwatch import segment
from csiwatch.simulation import Home

SCRIPT = """
import sys
from csiwatch import segment
from csiwatch.batch import runner
from csiwatch.cli.segment_compiling import compiling_on_two_cores
from csiwatch.motion import blindness, cusum, frames, novelty, score

runner.usable_cores = lambda: 2
with compiling_on_two_cores():
    print(segment(sys.argv[1]))
kernels = frames._average, novelty._measure, score._score, blindness._follow, cusum._decide
print([len(it.stats.cache_misses) for it in kernels])
"""


def test_a_child_compiles_just_what_the_later_stages_need(tmp_path):
    Home(0).walk(0, still_s=3).write(path := tmp_path / "walk.dat")
    ran = subprocess.run(
        [sys.executable, "-c", SCRIPT, path],
        env=os.environ | {"NUMBA_CACHE_DIR": str(tmp_path / "cache")},
        capture_output=True,
        text=True,
        check=True,
    )
    assert ran.stdout.splitlines() == [str(segment(path)), "[1, 0, 0, 0, 0]"]
