"""An ESP32 on a serial port."""

import errno
import os
import time
from collections import deque
from collections.abc import Iterator
from threading import Event as Flag

import serial

from csiwatch.live.sources.base import POLL_S, LiveSource, rest_after

# The speeds of esp-csi, of a stock console, of esp-radar and of ESP32-CSI-Tool.
_BAUDS = (921_600, 115_200, 2_000_000, 1_552_000)
_TRIAL_S = 1.0
_BUFFERED_BITS = 30_000  # on the wire: three quarters of what a serial driver holds
_MARK = b"CSI_DATA"
_ADVICE: dict[int | None, str] = {
    errno.EACCES: "permission denied; on Debian the user must be in the group dialout",
    errno.EAGAIN: "another program has the port",
}


class SerialPort(LiveSource):
    """Without a `baud`, the usual speeds are tried in turn until CSI lines are legible."""

    lossy = True

    def __init__(self, device: str, baud: int | None) -> None:
        self._device = device
        self._bauds = deque([baud] if baud else _BAUDS)

    def read(self, stop: Flag) -> Iterator[bytes]:
        try:
            # Opening asserts DTR and RTS, which resets many boards once. Toggling them would too.
            with serial.Serial(
                self._device, self._bauds[0], timeout=POLL_S, exclusive=True
            ) as port:
                if len(self._bauds) > 1:
                    yield from self._find_speed(port, stop)
                while not stop.is_set():
                    yield _receive(port, stop)
        except Exception as error:  # pyserial lets ValueError and termios.error through
            number = getattr(error, "errno", None)
            if isinstance(error, ValueError):  # the adapter lacks this speed
                self._bauds.rotate(-1)
            cause = _ADVICE.get(number) or (os.strerror(number) if number else error)
            if "disconnected" in str(cause):
                cause = "unplugged, or read by another program"
            raise OSError(f"{self._device}: {cause}") from error

    def _find_speed(self, port: serial.Serial, stop: Flag) -> Iterator[bytes]:
        heard, since = b"", time.monotonic()
        while _MARK not in heard and not stop.is_set():
            if time.monotonic() - since > _TRIAL_S:
                self._bauds.rotate(-1)
                port.baudrate, since = self._bauds[0], time.monotonic()
            data = _receive(port, stop)
            heard = heard[-len(_MARK) :] + data
            yield data


def _receive(port: serial.Serial, stop: Flag) -> bytes:
    data = port.read(port.in_waiting or 1)
    rest_after(data, stop, _BUFFERED_BITS / max(port.baudrate, _BAUDS[0]))
    return data
