"""Files that are often taken for a capture but hold none, and what to do about each."""

import re

from csiwatch.errors import InputError
from csiwatch.formats.captures import pcap

_KNOWN = {
    rb"(\xef\xbb\xbf)?\s{0,8000}\Z": "it is empty",
    rb".{257}ustar": "it is a tar archive; unpack it",  # its captures would be read as one
    rb"Rar!\x1a|7z\xbc\xaf|\xfd7zXZ|BZh\d1AY|\x28\xb5\x2f\xfd": "it is compressed; unpack it",
    rb"version https://git-lfs": "it is a Git LFS pointer, not the file; run git lfs pull",
    rb"\s*<!(?i:doctype html)": "it is a web page; download the raw file",
    rb"\x80[\x04\x05]\x95.{4}\0{4}": "it is a pickle, which could run code; save plain arrays",
    rb"([^\n\0]*\n){0,4}[^\n\0]* IP [\d.a-z-]+ > [\d.a-z-]+: UDP, (bad )?length": (
        "it is the text that tcpdump prints when it runs without -w, and holds no CSI; "
        "capture again with tcpdump -w FILE"
    ),
    # The UDP length leaves 10 bytes for the header, where later firmware has 18.
    rb"\xd4\xc3\xb2\xa1.{20}.*?\x45.{8}\x11.{14}[\x01\x02\x04]\x12..\x11{4}": (
        "it is from Nexmon's phone extractor of 2018, whose layout is not known for sure; "
        "capture with nexmon_csi instead"
    ),
}


def refuse_if_known(head: bytes) -> None:
    for start, message in _KNOWN.items():
        if re.match(start, head, re.DOTALL):
            raise InputError(message)


def unknown_format(head: bytes) -> InputError:
    if pcap.is_pcap(head):
        return InputError("it is a pcap file without Nexmon CSI packets, or RuView's or ESPectre's")
    return InputError(
        "it is in no format that csiwatch reads: Intel 5300, ESP32, RuView, ESPectre, Nexmon, "
        "Atheros, FeitCSI, PicoScenes, .npy, .npz, .mat, or a table in text, JSON, Parquet or a "
        "workbook"
    )
