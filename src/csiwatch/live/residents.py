"""The site, as the links use it: a walk is judged, or kept for an enrolment that is going on."""

from __future__ import annotations

import time
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from threading import Lock
from typing import Any

from csiwatch.errors import CsiwatchError, InputError
from csiwatch.identity.recogniser import undecided
from csiwatch.identity.verdict import Verdict
from csiwatch.identity.walks import View
from csiwatch.identity.whole_walk import examine
from csiwatch.live.trouble import logger
from csiwatch.site.residents import ENOUGH_WALKS, check_name
from csiwatch.site.site import Site

ENROLMENT_S = 900.0
"""An enrolment that nobody finishes is dropped after this long, since it suspends verdicts."""


@dataclass
class Collection:
    """The walks of an enrolment that is not saved yet."""

    name: str
    link: str
    walks: list[View] = field(default_factory=list)
    note: str | None = None
    deadline: float = field(default_factory=lambda: time.monotonic() + ENROLMENT_S)


class Residents:
    """Any thread may call this. Changes by other processes show at the next walk or `refresh`."""

    def __init__(self, folder: Path) -> None:
        self._site = Site(folder)
        self._enrolment: Collection | None = None
        self._lock = Lock()
        self.people = self._site.people()
        if not self.people:
            logger.info(f"{folder} has no residents yet, so walks get no verdict")

    @property
    def names(self) -> frozenset[str]:
        return frozenset(person.name for person in self.people)

    def refresh(self) -> None:
        with suppress(CsiwatchError, OSError):  # the next walk's verdict will name the fault
            self.people = self._site.people()

    def consider(self, link: str, walk: View) -> Verdict | None:
        """The verdict on a walk; none if the site is empty, or an enrolment takes the walk."""
        if self._collect(link, walk):
            return None
        try:
            self.people = self._site.people()
            return self._site.judge(walk) if self.people else None
        except (CsiwatchError, OSError) as error:
            return undecided(walk, str(error))

    def progress(self) -> dict[str, Any] | None:
        with self._lock:
            if not (enrolment := self._current()):
                return None
            return {
                "name": enrolment.name,
                "link": enrolment.link,
                "walks": len(enrolment.walks),
                "wanted": ENOUGH_WALKS,
                "note": enrolment.note,
            }

    def begin(self, name: str, link: str) -> None:
        with self._lock:
            if self._current():
                raise InputError("another enrolment is going on")
            self._enrolment = Collection(check_name(name), link)

    def discard_last(self) -> None:
        with self._lock:
            if enrolment := self._current():
                del enrolment.walks[-1:]

    def cancel(self) -> None:
        with self._lock:
            self._enrolment = None

    def save(self) -> tuple[str, str, list[str]]:
        """Store the collected walks. Returns the name, the link, and the site's advice.

        This waits for a person's word: alone, it would enrol whoever happened to pass.
        """
        with self._lock:
            enrolment = self._current()
            if not enrolment or not enrolment.walks:
                raise InputError("there is no walk to save yet")
            walks = list(enrolment.walks)
        saved = self._site.enroll_walk(enrolment.name, *walks)
        self.refresh()
        self.cancel()
        return saved.person.name, enrolment.link, list(saved.notes)

    def _current(self) -> Collection | None:
        if self._enrolment and time.monotonic() > self._enrolment.deadline:
            self._enrolment = None
        return self._enrolment

    def _collect(self, link: str, walk: View) -> bool:
        with self._lock:
            enrolment = self._current()
            if not enrolment or enrolment.link != link or len(enrolment.walks) >= ENOUGH_WALKS:
                return False
        try:
            doubt = self._doubt_about(walk)
        except (CsiwatchError, OSError) as error:
            enrolment.note = f"That did not count: {error}."
        else:
            with self._lock:
                enrolment.walks.append(walk)
                enrolment.note = doubt and f"Think before you save: {doubt}."
        return True

    def _doubt_about(self, motion: View) -> str | None:
        """How the link differs from the enrolled one. Raises if the site cannot take the walk."""
        recogniser = self._site.serving().recogniser
        _, walk = examine(motion, recogniser.packet_shapes if recogniser else ())
        if recogniser and not any(recogniser.knows(walk, name) for name in recogniser.names):
            return "the link changed since the others were enrolled"
        return None
