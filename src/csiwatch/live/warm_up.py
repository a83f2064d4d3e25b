"""Running all that `live` may need once on made-up packets, which compiles it or loads it."""

import inspect

import numpy as np
from numba.extending import is_jitted

from csiwatch.formats import Decoder, captures, records
from csiwatch.formats.captures import esp32, esp32_lists
from csiwatch.formats.framing import Framer
from csiwatch.identity.features import describe
from csiwatch.identity.tffiid import kernels, preprocessing
from csiwatch.identity.tffiid.settings import Settings
from csiwatch.identity.walks import make_walk
from csiwatch.pipeline import Pipeline
from csiwatch.simulation import Home
from csiwatch.simulation.writers import ruview_datagrams

_UNPACK_TAKES = ["data", "rows", "positions", "parts"]


def warm_up() -> None:
    _run_readers()
    for radio in ("esp32", "intel"):
        scene = Home(radio=radio, rate=25).timeline(45, people=[0], pause_s=(3, 60))
        streams = [scene.capture(), *([ruview_datagrams(scene.chunks())] * (radio == "esp32"))]
        for stream in streams:
            chunks = Decoder(rate=25).follow(b"".join(stream), final=True)
            for event in Pipeline(walks=True, walking=True, presence=True).run(chunks):
                if event.view:
                    describe(walk := make_walk(event.view))
                    preprocessing.windows(walk, Settings())
    _run_network()


def _run_readers() -> None:
    """Every format's kernels, on no records: the simulator has few of these radios."""
    for format in captures.FORMATS:
        Framer(format, b"").push(b"")
    data, rows = np.frombuffer(b"", np.uint8), np.empty((0, records.COLUMNS), np.int64)
    unpacking = data, rows, np.arange(1), np.empty((0, 1, 1, 2), np.float32)
    esp32.lay_out_new_chips(data, rows)
    esp32_lists.unpack_words(*unpacking)
    for _, module in inspect.getmembers(captures, inspect.ismodule):
        for _, kernel in inspect.getmembers(module, is_jitted):
            if [*inspect.signature(kernel).parameters] == _UNPACK_TAKES:
                kernel(*unpacking)


def _run_network() -> None:
    """TFF-IID's kernels, without a trained network."""
    line, square, cube = (np.ones((2,) * axes, np.float32) for axes in (1, 2, 3))
    kernels.softmax_columns(cube)
    kernels.rectified_dot(square, line, line, line)
    kernels.rectify(cube, square)
    kernels.add_and_normalise(square, cube, square, square)
