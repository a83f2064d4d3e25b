import json
from xml.etree import ElementTree

import numpy as np
import pytest

import csiwatch
from csiwatch import InputError, Interval
from csiwatch.evaluation import compare, evaluate_labels
from csiwatch.formats.labels import Labels, Span
from csiwatch.formats.labels.packets import read_packet_labels
from csiwatch.simulation import trial

TIMES = np.r_[0:30, 60:80] / 10
NAMES = ["idle"] * 10 + ["walk"] * 10 + ["sit down"] * 20 + [""] * 10
SPANS = [(0, 1, "idle"), (1, 2, "walk"), (2, 2.9, "sit down"), (6, 7, "sit down")]


def labelled(*spans, **more):
    return Labels("a.dat", [Span(Interval(*it[:2]), *it[2:]) for it in spans], 20, **more)


def plain(labels):
    return [(round(s.interval.start, 3), round(s.interval.end, 3), s.label) for s in labels.spans]


def table(path, names, *, separator=",", column="label", newest_first=False):
    values = np.random.default_rng(0).uniform(5, 30, (len(TIMES), 16)).round(2)
    header = ["time_s", *(f"amp_{k}" for k in range(16)), column]
    rows = [[time, *row, name] for time, row, name in zip(TIMES, values, names, strict=True)]
    rows = [header, *rows[:: -1 if newest_first else 1]]
    rows.insert(5, ["damaged", 1])
    path.write_text("\n".join(separator.join(map(str, row)) for row in rows))
    return path


@pytest.mark.parametrize("how", [{}, {"separator": ";", "column": "Activity"}, {"newest_first": 1}])
def test_a_label_column_becomes_spans_on_the_recordings_clock(tmp_path, how):
    assert plain(read_packet_labels(table(tmp_path / "a.csv", NAMES, **how))) == SPANS


def test_labels_beside_an_array_and_in_an_esp32_log(tmp_path):
    csi = np.random.default_rng(0).uniform(5, 30, (len(TIMES), 16))
    np.savez(tmp_path / "a.npz", csi=csi, time_s=TIMES, labels=NAMES)
    assert plain(read_packet_labels(tmp_path / "a.npz")) == SPANS

    header, *lines = b"".join(trial(0, radio="esp32").capture()).decode().splitlines()
    rows = [f"{line},{int(number >= 100)}" for number, line in enumerate(lines)]
    (log := tmp_path / "log.csv").write_text("\n".join([f"{header},label", *rows]))
    times = csiwatch.read(log).times.round(3)
    assert plain(read_packet_labels(log)) == [(0, times[100], "0"), (times[100], times[-1], "1")]


def test_evaluate_takes_a_capture_as_its_truth_and_zero_as_stillness(cli, tmp_path):
    truth = table(tmp_path / "a.csv", [0] * 10 + [1.0] * 20 + [0] * 20)
    (found := tmp_path / "found.txt").write_text("1\t2.9\tmotion\n")
    ran = cli("evaluate", truth, found, "--json")
    assert [json.loads(ran.out)[key] for key in ("events", "matched")] == [1, 1]
    assert "nobody moves: 0" in ran.err
    assert json.loads(cli("evaluate", truth, found, "--json", "--still", 1).out)["events"] == 2


@pytest.mark.parametrize("pause", [0, 0.01])
@pytest.mark.parametrize("still", [[], [(0, 2, "still")]])
def test_activities_back_to_back_are_one_event(pause, still):
    parts = [(start, start + 2 - pause, name) for start, name in ((2, "a"), (4, "b"), (6, "c"))]
    for found in (labelled((2, 8)), labelled(*parts)):
        figures = evaluate_labels([labelled(*still, *parts)], [found]).total.figures()
        assert (figures["events"], figures["e_fpr_percent"], figures["e_fnr_percent"]) == (1, 0, 0)


@pytest.mark.parametrize("word", ["Idle", "no_activity", "NoMotion", "empty room", "sitting"])
def test_labels_that_mean_stillness(word):
    truth, found = [labelled((0, 5, word), (5, 9, "walk"))], [labelled((5, 9))]
    result = evaluate_labels(truth, found, still=["Sitting"])
    assert (result.total.matched, result.total.missed_s, result.total.still_s) == (1, 0, 4.5)


def test_a_posture_is_not_guessed_to_be_still():
    result = evaluate_labels([labelled((0, 5, "sitting"))], [labelled()])
    assert result.total.events == 1
    assert "taken for movement: sitting" in result.notes[0]


def test_labels_go_into_pandas(tmp_path):
    (path := tmp_path / "a.csv").write_text("file,start_s,end_s,label\na,1,2.5,sit\nb,,,\n")
    frame = csiwatch.read_labels(path).to_pandas()
    assert frame.file.tolist() == ["a", "b"]
    assert (frame.end_s - frame.start_s).fillna(-1).tolist() == [1.5, -1]


def test_label_studio_there_and_back(cli, tmp_path):
    for seed in range(3):
        trial(seed).write(tmp_path / "captures" / f"{seed}.dat")
    out = tmp_path / "tasks.json"
    for _ in range(2):
        assert cli("label-studio", tmp_path / "captures", "-o", out, "--offer", '<"&').status == 0
    tasks, layout = json.loads(out.read_text()), ElementTree.parse(tmp_path / "tasks.xml")
    assert {it.get("value") for it in layout.iter("Label")} == {"motion", "still", '<"&'}
    series = tasks[0]["data"]["series"]
    assert {it.get("column") for it in layout.iter("Channel")} == {*series} - {"seconds"}
    assert trial(0).truth[0].start < series["seconds"][np.argmax(series["echo_db"])]
    for labels in csiwatch.read_labels(out):
        assert plain(labels) == plain(Labels("", [*map(Span, csiwatch.segment(labels.file))]))

    def drawn(start, when, **more):
        value = {"start": str(start), "end": 9, "instant": False, "timeserieslabels": ["wave"]}
        result = [{"type": "timeserieslabels", "value": value}, {"type": "choices", "value": {}}]
        return {"result": result, "updated_at": f"2026-01-0{when}", **more}

    done = [[drawn(2, 2), drawn(1, 1), drawn(3, 3, was_cancelled=True)], [{"result": []}], []]
    out.write_text(json.dumps([{"annotations": a} | t for a, t in zip(done, tasks, strict=True)]))
    assert [*map(plain, csiwatch.read_labels(out))] == [[(2, 9, "wave")], []]
    assert "not replaced" in cli("label-studio", tmp_path / "captures", "-o", out).err


@pytest.fixture
def study(tmp_path):
    trial(0).write(tmp_path / "a.dat", truth=tmp_path / "truth.csv")
    return tmp_path


def test_a_function_of_ones_own_is_scored_beside_ours(study):
    def always(recording):
        return np.array([[0, recording.duration]])

    figures = compare(study, study / "truth.csv", ["default", always])
    assert [it["flagged_time_percent"] for it in figures.values()] == pytest.approx([0, 100], abs=2)
    assert [*figures] == ["default", "always"]
    with pytest.raises(InputError, match=r"mask: .* pairs of start and end"):
        compare(study, study / "truth.csv", {"mask": lambda it: it.times > 3})


def test_the_commands_run_a_function_and_print_results_side_by_side(cli, study, monkeypatch):
    monkeypatch.chdir(study)
    (study / "mine.py").write_text("def never(recording):\n    return []\n")
    assert cli("segment", ".", "-o", "mine.csv", "--method", "mine.py:never").status == 0
    assert cli("segment", ".", "-o", "ours.csv").status == 0
    lines = [
        it.split() for it in cli("evaluate", "truth.csv", "ours.csv", "mine.csv").out.splitlines()
    ]
    assert (lines[0], lines[2]) == (["ours.csv", "mine.csv"], ["found", "1", "0"])
    both = json.loads(cli("evaluate", "truth.csv", "ours.csv", "mine.csv", "--json").out)
    assert both["mine.csv"]["missed_events"] == 1
    assert "no function 'other'" in cli("segment", ".", "--method", "mine.py:other").err
