"""What release 0.1.0 stored opens whole. `make_v1.py` made these files; they never change."""

import json
import shutil
import sqlite3
from contextlib import closing
from dataclasses import asdict
from pathlib import Path

import numpy as np
import pytest
from safetensors.numpy import load_file
from scipy.special import expit

from csiwatch import Interval, Site, batch, read
from csiwatch.formats.labels import Labels, Span, read_labels
from csiwatch.identity.tffiid.preprocessing import windows
from csiwatch.identity.walks import make_walk
from csiwatch.live.outputs.log import EventLog
from csiwatch.site.events import stored_events

STORED = Path(__file__).with_name("v1")
EXPECTED = json.loads((STORED / "expected.json").read_text())


@pytest.fixture
def site(tmp_path):
    return shutil.copytree(STORED / "site", tmp_path / "site")


def test_residents_and_their_walks(site):
    assert [asdict(person) for person in Site(site).people()] == EXPECTED["people"]
    assert Site(site).serving().recogniser.names == ("Ada", "Zoë O'Neil")
    with closing(sqlite3.connect(site / "site.sqlite")) as database:
        assert database.execute("PRAGMA integrity_check").fetchall() == [("ok",)]


def test_events_undelivered_alerts_and_retention(cli, site):
    listed = cli("events", "--site", site, "--format", "json").out
    assert list(map(json.loads, listed.splitlines())) == EXPECTED["events"]
    log = EventLog(site)
    log.maintain()
    for receiver in ("webhook", "mqtt/hall"):
        assert [alert.as_dict() for alert in log.undelivered(receiver)] == EXPECTED["events"][2:]


def test_trained_weights_give_the_same_embedding(site):
    """A site runs only the first layer, so what followed it in 0.1.0 is written out here."""
    stored = load_file(site / "tffiid.safetensors")

    def dense(name, x):
        layer = f"recogniser.encoder.network.{name}"
        return x @ stored[f"{layer}.weights"][0] + stored[f"{layer}.biases"][0]

    serving = Site(site, encoder="tffiid").serving()
    network = serving.recogniser.network.encoder.network
    tokens = windows(make_walk(read(STORED / "capture.npz")), network.settings)
    gait = np.array([network.encode(window).mean(axis=0) for window in tokens])
    hidden = dense("encode_second", dense("encode_first", gait).clip(0)).clip(0)
    joined = np.hstack([dense("classify", gait), dense("encode_third", hidden)])
    fused = dense("fuse", joined * expit(dense("weigh", joined)))
    embedding = (fused / np.linalg.norm(fused, axis=1, keepdims=True)).mean(axis=0)
    embedding /= np.linalg.norm(embedding)
    np.testing.assert_allclose(embedding, EXPECTED["embedding"], atol=1e-4)
    assert "TFF-IID 58%, light 75%" in serving.why


@pytest.mark.parametrize("name", ["capture.npz", "capture.mat"])
def test_converted_captures(name):
    recording, arrays = read(STORED / name), np.load(STORED / "capture.npz")
    for field in ("csi", "times", "subcarriers", "rssi"):
        np.testing.assert_array_equal(getattr(recording, field), arrays[field])
    for field, value in json.loads(arrays["source"].item()).items():
        assert json.loads(json.dumps(getattr(recording.source, field))) == value


def test_labels():
    spans = [Span(Interval(1.5, 4.25)), Span(Interval(5, 6), "squat")]
    (labels,) = read_labels(STORED / "labels.json")
    assert labels == Labels("hall.dat", spans, 9.5, 1.7e9)
    assert labels.spans[0].interval.score == 7.5


def test_a_run_that_was_interrupted_is_completed(tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(STORED, tmp_path / "v1"))
    (outcome,) = batch.run(len, ["capture.npz"], workers=1, journal=Path("journal.resume"))
    assert outcome.value == len("capture.npz")


def test_a_read_only_site_opens_and_stays_as_it_is(site, monkeypatch):
    monkeypatch.setattr("csiwatch.site.database.os.access", lambda *_: False)  # root may write all
    assert [asdict(person) for person in Site(site).people()] == EXPECTED["people"]
    assert (site / "site.sqlite").read_bytes() == (STORED / "site/site.sqlite").read_bytes()


def test_two_spellings_of_a_name_become_one_resident(site):
    with closing(sqlite3.connect(site / "site.sqlite")) as database, database:
        for table, column in (("people", "name"), ("events", "person")):
            query = f"UPDATE {table} SET {column} = 'ZOË O\u2019Neil' WHERE {column} = 'Ada'"
            database.execute(query)
        database.execute("UPDATE events SET person = 'Zoë O''Neil' WHERE id = 3")
    (person,) = Site(site).people()
    assert person.name == "ZOË O\u2019Neil"
    assert person.walks == sum(it["walks"] for it in EXPECTED["people"])
    assert [event.person for event in stored_events(site)] == [None, person.name, person.name]


def test_an_old_event_is_corrected_and_a_rename_keeps_the_weights(site):
    Site(site).correct(EXPECTED["events"][2]["id"], person="ada")
    Site(site).rename("Ada", "Adele")
    assert [event.person for event in stored_events(site)] == [None, "Adele", "Adele"]
    assert Site(site, encoder="tffiid").serving().recogniser.network.names[0] == "Adele"
