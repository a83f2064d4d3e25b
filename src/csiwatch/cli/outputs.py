"""No command replaces a file that csiwatch did not write."""

import re
from pathlib import Path

from csiwatch.errors import InputError

_PLOT_SUFFIXES = (".png", ".pdf", ".svg")
_ENDS_BYTES = 4096
# How each kind of result begins. A user's own labels have other columns, or other text.
_OUR_BEGINNINGS = re.compile(
    rb"""file,start_s,end_s,(label,score,observed_s|verdict,person,score),
    | file,start_s,end_s,state,breaths_per_min\n[^\n]*\.\d{3}"?,"?(unknown|moving)
    | file\ +start_s\ +end_s\ +(length_s|state\ +breaths_per_min)
    | \{"csiwatch_labels":
    | \[\{"data":\ \{"csiwatch_task": | <View><!--\ csiwatch
    | PK\x03\x04[\s\S]{26}csiwatch_dataset
    | (\d+\.\d{6}\t\d+\.\d{6}\tmotion\n)+[^\n]*\Z
    | (SPEAKER\ \S+\ 1\ \S+\ \S+\ <NA>\ <NA>\ motion\ <NA>\ <NA>\n)+[^\n]*\Z
    | time,link,event,time_s,
    | local\ time\ +link\ +event
    | \{"event":\ "\w+",\ "time_s":
    """,
    re.VERBOSE,
)
_OUR_PICTURES = re.compile(rb"Software\0csiwatch|/Creator \(csiwatch\)|<dc:title>csiwatch<")


def check_plot(path: Path) -> None:
    if path.suffix.lower() not in _PLOT_SUFFIXES:
        raise InputError(f"{path}: a plot's name ends in one of {', '.join(_PLOT_SUFFIXES)}")
    check_output(path)


def check_output(path: Path) -> None:
    """Refuse a path that cannot be written, or that holds anything but an earlier result."""
    if path.is_dir():
        raise InputError(f"{path}: it is a folder, and a file name is needed")
    if not path.parent.is_dir():
        raise InputError(f"{path}: there is no folder {path.parent}")
    if not path.is_file():
        return
    with path.open("rb") as file:
        head = file.read(_ENDS_BYTES)
        file.seek(max(file.seek(0, 2) - 16 * _ENDS_BYTES, 0))
        tail = file.read()
    if head and not (_OUR_BEGINNINGS.match(head) or _OUR_PICTURES.search(head + tail)):
        raise InputError(
            f"{path}: it is no earlier result of csiwatch, so it is not replaced; "
            "choose another name, or delete it first"
        )
