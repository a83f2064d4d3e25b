"""Where a link's data comes from."""

import re
import stat
from pathlib import Path
from urllib.parse import quote

from csiwatch.errors import InputError
from csiwatch.formats import follow
from csiwatch.live.addresses import expanded, host_and_port, split_source
from csiwatch.live.config import LinkConfig
from csiwatch.live.sources.base import LiveSource
from csiwatch.live.sources.boards import SharedPort
from csiwatch.live.sources.files import GrowingFile, Pipe, Replay
from csiwatch.live.sources.network import Http, Tcp
from csiwatch.live.sources.serial_port import SerialPort

__all__ = ["LiveSource", "Replay", "open_source"]


def open_source(link: LinkConfig, ports: dict[str, SharedPort]) -> LiveSource:
    """The source that `link.source` describes. An address is bound at once.

    `ports` has the UDP ports that are open, by source, and gets any new one.
    """
    text = link.source
    kind, address = split_source(text)
    if kind == "-":
        return Pipe(None)
    if kind == "follow:":
        return GrowingFile(expanded(address), rate=link.rate)
    if kind:
        scheme = kind.removesuffix("://")
        if scheme not in ("udp", "tcp", "http"):
            raise InputError(f"an address begins with udp://, tcp:// or http://, not {scheme}://")
        address, _, target = address.partition("/") if scheme == "http" else (address, "", "")
        host, port = host_and_port(address, example=f"{scheme}://127.0.0.1:5500")
        if scheme == "udp":
            picks_board = (link.node, link.sender, link.address) != (None, None, None)
            # Port 0 asks for any free one.
            key = text if port or picks_board or text not in ports else f"{text} {link.name}"
            ports[key] = ports.get(key) or SharedPort(text, host, port)
            return ports[key].add(link)
        return Tcp(host, port) if scheme == "tcp" else Http(host, port, f"/{quote(target, '/?=&')}")
    path = Path(text)
    # A board that is not plugged in yet is waited for; any other missing file is an error.
    if path.is_char_device() or (
        re.match(r"COM\d+$|/dev/(tty|cu\.|serial)", text) and not path.exists()
    ):
        return SerialPort(text, link.baud)
    if stat.S_ISFIFO(path.stat().st_mode):
        return Pipe(path)
    if path.is_dir():
        raise InputError(f"{path} is a folder: a link replays one capture")
    return Replay(follow(path, **link.reading), speed=link.speed)
