"""Compiling the default method on two cores, in the first run after an install."""

import subprocess
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from typing import Any

_LATER_STAGES = {f"csiwatch.motion.{it}" for it in ("novelty", "score", "blindness", "cusum")}
_CHILD = f"import gc; gc.disable(); from {__name__} import judge_frames; judge_frames()"


@contextmanager
def compiling_on_two_cores() -> Iterator[None]:
    """Once any kernel is missing, a child compiles the later stages while this process goes on."""
    from csiwatch.batch.runner import usable_cores
    from csiwatch.compiled import cache_fillers

    children: list[subprocess.Popen[bytes]] = []

    def fill(function: Any, signature: Any) -> None:
        if function.__module__ in _LATER_STAGES:
            for child in children:
                child.wait()
        elif not children and usable_cores() > 1:
            with suppress(OSError):  # whatever the child does not do is compiled here
                command, quiet = [sys.executable, "-P", "-c", _CHILD], subprocess.DEVNULL
                children.append(subprocess.Popen(command, stdin=quiet, stdout=quiet, stderr=quiet))
                resources.enter_context(children[0])
                resources.callback(children[0].kill)

    with ExitStack() as resources:
        cache_fillers.append(fill)
        resources.callback(cache_fillers.remove, fill)
        yield


def judge_frames() -> None:
    """Take one blank frame through the later stages, which compiles them."""
    import numpy as np

    from csiwatch.motion.frames import STEP, Frames
    from csiwatch.motion.judging import Run
    from csiwatch.motion.packets import LANES, Form
    from csiwatch.motion.tuning import DEFAULT

    run = Run(0.0, DEFAULT, 1.0, None, lambda gap: None)
    bands, shapes = np.zeros((1, 2, LANES), np.float32), np.zeros((1, 2 * LANES), np.float32)
    run.push(Frames(Form(LANES, 1, 1, 1), np.zeros((1, STEP + 1)), bands, shapes))
    run.finish()
