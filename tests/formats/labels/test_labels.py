import csv
import io

import pytest
from hypothesis import given
from hypothesis import strategies as st

from csiwatch import Interval
from csiwatch.errors import InputError
from csiwatch.formats.labels import (
    Labels,
    Span,
    is_label_file,
    read_labels,
    render_labels,
    write_labels,
)

HALL = Labels("day 1/hall.dat", [Span(Interval(1.5, 4.25, 3.0)), Span(Interval(7, 9), "squat")], 12)
QUIET = Labels("quiet.dat", [], 60.0)
TRUTH = "file,start_s,end_s,label\na.dat,0.5,2.25,still\na.dat,2.25,1200.5,event\n"


def read_text(folder, text, name="labels.csv"):
    (folder / name).write_bytes(text if isinstance(text, bytes) else text.encode())
    return read_labels(folder / name)


@pytest.mark.parametrize(
    ("name", "written", "expected"),
    [
        ("a.csv", [HALL, QUIET], [HALL, QUIET]),
        ("a.JSON", [HALL, QUIET], [HALL, QUIET]),
        ("a.rttm", [HALL, QUIET], [Labels(HALL.file, HALL.spans)]),
        ("a.rttm", [QUIET], []),
        ("a.txt", [HALL], [Labels("", HALL.spans)]),
        ("a.txt", [QUIET], [Labels("")]),
    ],
)
def test_each_format_keeps_what_it_can_hold(tmp_path, name, written, expected):
    write_labels(tmp_path / name, written)
    assert read_labels(tmp_path / name) == expected


def test_csv_has_one_row_without_times_for_a_quiet_recording():
    timed = Labels("a.dat", [Span(Interval(1.5, 2, 3.0))], 9, start_unix=86400)
    assert "".join(render_labels([timed, QUIET], format="csv")).splitlines() == [
        "file,start_s,end_s,label,score,observed_s,start_utc",
        "a.dat,1.500,2.000,motion,3.000,9.000,1970-01-02T00:00:01.500+00:00",
        "quiet.dat,,,,,60.000,",
    ]


def test_pyannote_reads_the_rttm(tmp_path):
    from pyannote.database.util import load_rttm

    write_labels(tmp_path / "a.rttm", [HALL])
    tracks = load_rttm(tmp_path / "a.rttm")["day%201/hall.dat"].itertracks(yield_label=True)
    assert [(s.start, s.end, label) for s, _, label in tracks] == [
        (1.5, 4.25, "motion"),
        (7, 9, "squat"),
    ]


@given(st.text("=+-@ \t\n;,\"'#a/é", min_size=1, max_size=8))
def test_a_file_name_stays_the_same_file_and_is_never_a_formula(name):
    text = "".join(render_labels([Labels(name)], format="csv"))
    written = list(csv.reader(io.StringIO(text)))[1][0]
    assert written == (f"./{name}" if name.strip()[:1] in tuple("=+-@") else name)
    for separator in ",;\t":
        cells = [cell for row in csv.reader(io.StringIO(text), delimiter=separator) for cell in row]
        assert not any(cell.startswith(tuple("=+-@")) for cell in cells)


@pytest.mark.parametrize(
    "saved",
    [
        "\ufeff" + TRUTH.replace("\n", "\r\n"),
        TRUTH.replace("\n", "\r"),
        TRUTH.replace(",", ";").replace(".5", ",5").replace(".25", ",25"),
        TRUTH.replace(",", "\t"),
        TRUTH.replace(",", " , "),
        "Monday's trials\n\n" + TRUTH.replace("\n", "\n,,,\n\n"),
        TRUTH.replace("file,start_s,end_s,label", '"File","Start (s)","END S","Label"'),
        TRUTH.replace("\n", ",\n").rstrip(),
        "label,end,start,file,who\nevent,1200.5,2.25,a.dat,x\nstill,2.25,.5,a.dat,y",
    ],
)
def test_a_table_as_people_save_it(tmp_path, saved):
    spans = [Span(Interval(0.5, 2.25), "still"), Span(Interval(2.25, 1200.5), "event")]
    assert read_text(tmp_path, saved) == [Labels("a.dat", spans)]
    assert is_label_file(tmp_path / "labels.csv")


def test_audacity_point_labels_and_frequency_lines(tmp_path):
    (labels,) = read_text(tmp_path, "3,5\t4\tAda L\r\n\\\t10\t20\r\n1\t1\t\r\n", "a.txt")
    assert labels.spans == [Span(Interval(1, 1)), Span(Interval(3.5, 4), "Ada L")]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "empty"),
        ("a,b\n1,2\n", "no header"),
        (TRUTH.encode("utf-16"), "not UTF-8"),
        (TRUTH + "a.dat,5,4\n", "line 4: .* before its start"),
        (TRUTH + "a.dat,5,\n", "line 4: end_s is ''"),
        (TRUTH + "a.dat,nan,4\n", "line 4: start_s is 'nan'"),
        (TRUTH + 'a.dat,1,"1,200"\n', "ambiguous"),
        (TRUTH + "a.dat,1,5,2,5,event\n", "6 cells"),
        (TRUTH + ",1,2\n", "names no file"),
        ('{"csiwatch_labels": 2, "recordings": []}', "version 2"),
        ('{"csiwatch_labels": 1, "recordings": [', "JSON"),
        ('{"csiwatch_labels": 1, "recordings": [{}]}', "missing"),
        ("SPEAKER a 1 0.5 2\n", "line 1: an RTTM line"),
    ],
)
def test_a_bad_file_gets_a_message_with_its_name_and_the_cause(tmp_path, text, cause):
    with pytest.raises(InputError, match=f"labels.csv: .*{cause}"):
        read_text(tmp_path, text)


def test_a_capture_is_not_taken_for_labels(tmp_path):
    for text in ("timestamp_us,amp_0,amp_1\n1,2,3\n", "1.0\t2.0\t3.0\t4.0\n", "CSI_DATA,1,[1 2]"):
        (tmp_path / "a.txt").write_text(text)
        assert not is_label_file(tmp_path / "a.txt")


def test_a_total_under_the_table_is_no_recording(tmp_path):
    (path := tmp_path / "truth.csv").write_text("file,start_s,end_s\na,1,2\na,4,5\nTotal,5,7\n")
    assert [labels.file for labels in read_labels(path)] == ["a"]
