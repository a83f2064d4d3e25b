"""A program: prints each kernel that `live` needs although `csiwatch compile` has run."""

import sys
from pathlib import Path

from numba.extending import is_jitted

from csiwatch import Site
from csiwatch.live.config import load_config
from csiwatch.live.monitor import Monitor
from csiwatch.live.warm_up import warm_up
from tests.live.parts import Feed, scene


def compiled():
    modules = [it for name, it in sys.modules.items() if name.startswith("csiwatch")]
    kernels = [it for module in modules for it in vars(module).values() if is_jitted(it)]
    return {f"{it.__module__}.{it.__name__}{sign}" for it in kernels for sign in it.signatures}


def watch(capture, site, *, as_stream):
    feed, data = Feed(), capture.read_bytes()
    feed.endless = False
    for piece in (data[:100], data[100 : len(data) // 2], data[len(data) // 2 :], None):
        feed.send(piece)
    config = load_config([f"hall={capture}"], site=site, pets=True, dashboard="off")
    with Monitor(config, sources={"hall": feed} if as_stream else None) as monitor:
        verdicts = sum(event.kind == "walk" for event in monitor.events())
        assert monitor.links["hall"].health()["packets"]
        assert monitor.waterfalls["hall"].after(-1)
        return verdicts


if __name__ == "__main__":
    site, *captures = map(Path, sys.argv[1:])
    warm_up()
    before = compiled()
    assert sum(watch(it, site, as_stream=way) for it in captures for way in (True, False))
    assert Site(site, encoder="tffiid").identify(scene().record())
    print(*sorted(compiled() - before), sep="\n", end="")
