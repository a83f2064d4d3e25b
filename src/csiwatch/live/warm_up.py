"""Running the hot loops once on made-up packets, which compiles them or loads them."""

from csiwatch.formats import Decoder
from csiwatch.pipeline import Pipeline
from csiwatch.simulation import Home
from csiwatch.simulation.writers import ruview_datagrams


def warm_up() -> None:
    for radio in ("esp32", "intel"):
        scene = Home(radio=radio, rate=25).timeline(45, people=[0], pause_s=(3, 60))
        streams = [scene.capture(), *([ruview_datagrams(scene.chunks())] * (radio == "esp32"))]
        for stream in streams:
            chunks = Decoder(rate=25).follow(b"".join(stream), final=True)
            list(Pipeline(walks=True, presence=True).run(chunks))
