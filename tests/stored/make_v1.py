"""Made the files in `v1/`, from simulated data. It runs only with release 0.1.0 (458de27)."""

import json
import os
import sys
from dataclasses import asdict
from pathlib import Path

from csiwatch.live.events import Event
from csiwatch.live.log import EventLog

import csiwatch
from csiwatch.batch.journal import Journal
from csiwatch.batch.tasks import Outcome
from csiwatch.formats import write
from csiwatch.formats.labels import Labels, Span, write_labels
from csiwatch.identity.tffiid.settings import Settings
from csiwatch.identity.walks import make_walk
from csiwatch.recording import Source
from csiwatch.simulation import Home

os.chdir(sys.argv[1])
home, site = Home(5, radio="esp32", rate=25, faults=False), csiwatch.Site("site")


def walk(person, take):
    whole = home.walk(person, take=take).record()
    source = Source("esp32", "1a:00:00:00:00:00", {"1a:00:00:00:00:00": 9}, {"x": 1}, ["n"], 1.7e9)
    return csiwatch.Recording(
        whole.csi[:, ::4],
        whole.times,
        subcarriers=whole.subcarriers[::4],
        rssi=whole.rssi,
        source=source,
    )


for person, name in enumerate(["Ada", "Zoë O'Neil"]):
    for visit, takes in {"monday": range(3), "friday": range(3, 6)}.items():
        site.enroll(name, [walk(person, take) for take in takes], visit=visit)
small = Settings(window_s=2, layers=1, width=6, heads=3, hidden=8, latent=2, epochs=3)
encoder = site.train(settings=small).recogniser.encoder

log = EventLog(site.folder, keep_days=36_500)
judged = {"start_s": 1.0, "end_s": 6.0, "score": 0.5, "reason": ""}
events = [
    Event("motion_start", "hall", 1.0, unix=1.7e9),
    Event("walk", "hall", 6.0, judged | {"verdict": "resident"}, "Ada", unix=1.7e9 + 6),
    Event("walk", "hall", 6.0, judged | {"verdict": "stranger"}, unix=1.7e9 + 9),
]
for event in events:
    log.add(event, ["webhook", "mqtt/hall"] if event.is_alert else [])

capture = walk(0, 50)
write("capture.npz", capture)
write("capture.mat", capture)
spans = [Span(csiwatch.Interval(1.5, 4.25, 7.5)), Span(csiwatch.Interval(5, 6), "squat")]
write_labels("labels.json", [Labels("hall.dat", spans, 9.5, 1.7e9)])
journal = Journal(Path("journal.resume"), len, ["capture.npz"])
journal.add(Outcome("capture.npz", {"intervals": []}))
journal.close()

expected = {
    "people": [asdict(person) for person in site.people()],
    "events": [event.as_dict() for event in events],
    "embedding": encoder.network.embedding(make_walk(capture)).tolist(),
}
Path("expected.json").write_text(json.dumps(expected, indent=1) + "\n")
