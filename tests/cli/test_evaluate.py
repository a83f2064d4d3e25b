import json

import pytest


@pytest.fixture
def files(tmp_path):
    truth, found = tmp_path / "truth.csv", tmp_path / "found.csv"
    truth.write_text("file,start_s,end_s\na.dat,2,6\nb.dat,1,4\n")
    found.write_text("file,start_s,end_s\ndata/a.dat,2.5,6.25\ndata/a.dat,20,21\n")
    return truth, found


def test_plain_files_give_the_papers_metrics(cli, files):
    result = cli("evaluate", *files)

    figures = dict(line.strip().rsplit("  ", 1) for line in result.out.splitlines())
    figures = {name.strip(): value for name, value in figures.items()}
    assert result.status == 0
    assert (figures["E-FPR"], figures["E-FNR"]) == ("50.00 %", "50.00 %")
    assert (figures["MAE-S"], figures["MAE-E"]) == ("0.500 s", "0.250 s")
    assert figures["False alarms per hour"] == "-"
    assert "--duration" in result.err


def test_json_has_the_total_and_each_recording(cli, files):
    result = cli("evaluate", *files, "--json", "--duration", 1803.5, "--collar", 0)

    figures = json.loads(result.out)
    assert figures["false_alarms_per_hour"] == 1
    assert figures["recordings"]["b.dat"]["e_fnr_percent"] == 100


@pytest.mark.parametrize("text", ["", "a,b\n1,2\n", "file,start_s,end_s\na.dat,5,1\n"])
def test_a_bad_file_is_named(cli, files, text):
    files[1].write_text(text)

    result = cli("evaluate", *files)

    assert (result.status, result.out) == (1, "")
    assert result.err.startswith(f"error: {files[1]}: ")
