import os
from contextlib import suppress
from pathlib import Path

from csiwatch.batch import expand
from csiwatch.replacing import replacing


def test_folders_expand_in_order_spelled_as_given(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("d/b", "d/a/z", "d/.hidden", "d/.git/x", "d/skip", "first"):
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).touch()
    Path("d/loop").symlink_to(tmp_path / "d")
    os.mkfifo("d/pipe")
    Path("d/piped").symlink_to("pipe")
    Path("d/self").symlink_to("self")
    files = expand(["first", "./d/", "d/b", "absent"], wanted=lambda file: "skip" not in file)
    assert files == ["first", "./d/a/z", "./d/b", "./d/self", "absent"]


def test_a_failed_write_leaves_the_earlier_file(tmp_path):
    (path := tmp_path / "out.csv").write_text("old")
    with suppress(ValueError), replacing(path) as partial:
        partial.write_text("half")
        raise ValueError
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]


def test_replacing_keeps_a_link_and_the_permissions(tmp_path):
    (target := tmp_path / "target").touch(0o600)
    (link := tmp_path / "link").symlink_to(target)
    with replacing(link) as partial:
        partial.write_text("new")
    assert link.is_symlink()
    assert (target.read_text(), target.stat().st_mode & 0o777) == ("new", 0o600)


def test_a_pipe_is_not_replaced(tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    with replacing(pipe) as partial:
        assert partial == pipe
    assert pipe.is_fifo()
