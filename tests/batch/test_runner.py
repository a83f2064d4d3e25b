import os
import signal
import subprocess
import sys
import threading
import time
from functools import partial
from itertools import islice
from pathlib import Path

import pytest

from csiwatch.batch import run
from csiwatch.errors import CsiwatchError
from tests.batch.jobs import obey

ROOT = Path(__file__).parents[2]


@pytest.fixture
def files(tmp_path, monkeypatch):
    """Writes a file for each text, and returns their relative paths."""
    monkeypatch.chdir(tmp_path)

    def write(*texts):
        for index, text in enumerate(texts):
            Path(f"{index}.txt").write_text(text)
        return [f"{index}.txt" for index in range(len(texts))]

    return write


def eventually(condition):
    deadline = time.monotonic() + 30
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


@pytest.mark.parametrize("workers", [1, 2])
def test_order_is_kept_and_a_bad_file_costs_only_itself(files, workers):
    names = [*files("slow", "refuse", "b", "fault", "c"), "absent"]
    outcomes = list(run(obey, names, workers=workers))
    assert [outcome.file for outcome in outcomes] == names
    assert [outcome.value or outcome.error for outcome in outcomes] == [
        "slow",
        "1.txt: no good",
        "b",
        "3.txt: unexpected KeyError: 'oops'",
        "c",
        "absent: No such file or directory",
    ]


def test_a_few_small_files_stay_in_this_process(files):
    assert {outcome.value for outcome in run(obey, files("pid", "pid"))} == {os.getpid()}


def test_many_files_go_to_workers_with_one_thread_each(files, monkeypatch):
    monkeypatch.setattr("csiwatch.batch.runner.usable_cores", lambda: 2)
    monkeypatch.setenv("OMP_NUM_THREADS", "8")
    assert {outcome.value for outcome in run(obey, files(*["threads"] * 200))} == {"1"}


def test_a_dead_worker_costs_only_the_file_that_kills_it(files):
    texts = [str(index) for index in range(60)]
    texts[3], texts[4], texts[20], texts[59] = "slow", "die", "die once", "die"
    outcomes = list(run(obey, files(*texts), workers=2))
    after = {"die": None, "die once": "survived"}
    assert [outcome.value for outcome in outcomes] == [after.get(text, text) for text in texts]
    assert outcomes[4].error.startswith("4.txt: its worker process died")


def test_workers_end_when_their_parent_is_killed(files):
    import psutil

    script = (
        "from csiwatch.batch import run; from tests.batch.jobs import obey;"
        f"list(run(obey, {files('hang', 'a')}, workers=2))"
    )
    environment = {**os.environ, "PYTHONPATH": str(ROOT)}
    with subprocess.Popen([sys.executable, "-c", script], env=environment) as parent:
        marker = Path("0.txt.pid")
        eventually(lambda: marker.exists() and marker.read_text())
        worker = psutil.Process(int(marker.read_text()))
        parent.send_signal(signal.SIGKILL)

    def has_ended():
        try:
            return worker.status() == psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return True

    eventually(has_ended)


def interrupt_after(count, job, names):
    outcomes = run(job, names, journal=Path("journal"))
    list(islice(outcomes, count))
    outcomes.close()


def test_a_run_resumes_but_repeats_failed_and_changed_files(files):
    names = files("a", "refuse", "b", "c", "d")
    interrupt_after(4, obey, names)
    Path(names[2]).write_text("changed")
    with Path("journal").open("a") as journal:
        journal.write('\n["4.txt", [1')
    outcomes = list(run(obey, names, journal=Path("journal")))
    assert [outcome.value for outcome in outcomes] == ["a", None, "changed", "c", "d"]
    assert [outcome.resumed for outcome in outcomes] == [True, False, False, True, False]
    assert not Path("journal").exists()


def test_other_settings_start_again(files):
    names = files("a", "b")
    interrupt_after(1, partial(obey, suffix="1"), names)
    outcomes = run(partial(obey, suffix="2"), names, journal=Path("journal"))
    assert [outcome.value for outcome in outcomes] == ["a2", "b2"]


def test_dask_gives_the_same_outcomes_though_a_worker_is_killed(files):
    distributed = pytest.importorskip("distributed")
    texts = [str(index) for index in range(40)]
    texts[5], texts[20] = "refuse", "die once"
    names = files(*texts)
    with (
        # By default the scheduler may try the dead worker for 30 s.
        pytest.importorskip("dask").config.set({"distributed.comm.timeouts.connect": "4s"}),
        distributed.LocalCluster(
            n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None
        ) as cluster,
    ):
        on_dask = list(run(obey, names, scheduler=cluster.scheduler_address))
        address = cluster.scheduler_address
    assert on_dask[20].value == "survived"
    assert on_dask == list(run(obey, names, workers=1))

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("csiwatch.batch.cluster._CONNECT_S", 0.2)
        with pytest.raises(CsiwatchError, match="cannot reach a Dask scheduler"):
            list(run(obey, names, scheduler=address))


def test_without_dask_the_extra_is_named(files, monkeypatch):
    monkeypatch.setattr("csiwatch.errors.find_spec", lambda module: None)
    with pytest.raises(CsiwatchError, match="'dask' extra"):
        list(run(obey, files("a"), scheduler="unused"))


@pytest.mark.parametrize("as_file", [False, True])
def test_a_function_of_a_notebook_or_an_unguarded_script_runs_on_workers(tmp_path, as_file):
    code = """
import os, typing, numpy
from csiwatch import batch
class Found(typing.NamedTuple):
    name: str
    pid: int
def job(file):
    return Found(file + suffix, os.getpid())
suffix = "!"
found = [outcome.value for outcome in batch.run(job, ["a", "b"], workers=2)]
assert [it.name for it in found] == ["a!", "b!"] and found[0].pid != os.getpid(), found
"""
    (script := tmp_path / "script.py").write_text(code)
    subprocess.run([sys.executable, *([script] if as_file else ["-c", code])], check=True)


def test_a_function_that_cannot_travel_says_so():
    lock = threading.Lock()
    with pytest.raises(CsiwatchError, match="workers=1"):
        list(run(lambda file: lock.locked(), ["a", "b"], workers=2))
