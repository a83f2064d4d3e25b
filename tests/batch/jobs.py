"""Jobs for the batch tests, in a module that worker processes can import."""

import os
import signal
import time
from pathlib import Path

from csiwatch.errors import InputError


def obey(file, suffix=""):
    """Do what the file says, or return its text."""
    text = Path(file).read_text()
    if text == "refuse":
        raise InputError(f"{file}: no good")
    if text == "fault":
        raise KeyError("oops")
    if text == "slow":
        time.sleep(0.3)
    if text == "threads":
        return os.environ.get("OMP_NUM_THREADS")
    if text == "pid":
        return os.getpid()
    if text == "hang":
        Path(f"{file}.pid").write_text(f"{os.getpid()}\n")
        time.sleep(60)
    if text == "die once":
        Path(file).write_text("survived")
    if text.startswith("die"):
        os.kill(os.getpid(), signal.SIGKILL)
    return text + suffix
