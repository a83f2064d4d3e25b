"""Enrolment by walking: a room's next walks are collected, and learnt on a person's word."""

import math
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from sqlite3 import Connection
from threading import RLock

from csiwatch.errors import CsiwatchError, InputError
from csiwatch.recording import View
from csiwatch.site import batches
from csiwatch.site.batches import UnsavedBatch
from csiwatch.site.database import transaction
from csiwatch.site.people import ENOUGH_WALKS, Resident
from csiwatch.site.site import Site

COLLECTING_S = 900.0
"""Collecting suspends the room's verdicts, so it pauses after this long, and at a restart."""
_WAIT_S = 5.0


class GuidedEnrolment:
    """Any thread may call this. An order names its batch, so that it never hits a later one.

    Attributes:
        refusal: Why the latest motion did not count.
        is_room_new: The site has nothing to compare the latest walk with.
    """

    def __init__(self, site: Site, monitor: str) -> None:
        self.batch: UnsavedBatch | None = None
        self.refusal: str | None = None
        self.is_room_new = False
        self._site, self._monitor = site, monitor
        self._pauses_at, self._lock = -math.inf, RLock()
        self.refresh()

    @property
    def is_paused(self) -> bool:
        return time.monotonic() > self._pauses_at

    def awaited_in(self, room: str) -> UnsavedBatch | None:
        """The batch that the room's next walk goes to."""
        batch = self.batch
        is_wanted = batch and batch.room == room and len(batch.walks) < ENOUGH_WALKS
        return batch if is_wanted and not self.is_paused else None

    def refresh(self) -> None:
        with self._lock, transaction(self._site.folder) as database:
            self.batch = batches.unsaved(database, self._monitor)

    def begin(self, name: str, room: str) -> None:
        with self._writing() as database:
            batches.begin(database, self._monitor, name, room)
            self.refusal, self.is_room_new = None, False
            self._pauses_at = time.monotonic() + COLLECTING_S

    def resume(self, batch: int) -> None:
        with self._changing(batch):
            self._pauses_at = time.monotonic() + COLLECTING_S

    def collect(self, views: Sequence[View], room: str) -> bool:
        """Returns whether the enrolment took the motion, which then gets no verdict."""
        if not (awaited := self.awaited_in(room)):
            return False
        try:
            walk = self._site.check_walk(views)
            with self._changing(awaited.id) as (database, batch):
                batches.add(database, batch, walk.views, walk.looks_like, time.time())
                self.refusal, self.is_room_new = None, walk.is_room_new
        except (CsiwatchError, OSError) as error:
            self.refusal = str(error)
        return True

    def drop(self, batch: int, walk: int) -> None:
        with self._changing(batch) as (database, unsaved):
            batches.drop(database, unsaved, walk)

    def cancel(self, batch: int) -> None:
        with self._changing(batch) as (database, _):
            batches.delete(database, batch)

    def save(self, batch: int, walks: Sequence[int]) -> tuple[Resident, str]:
        """`walks` are those that the person saw. Returns the resident and the room."""
        with self._changing(batch) as (database, unsaved):
            if not unsaved.walks:
                raise InputError("there is no walk to save yet")
            if [walk.id for walk in unsaved.walks] != list(walks):
                raise InputError("the walks have changed: look at them, and save again")
            return batches.save(database, unsaved, time.time()), unsaved.room

    def undo(self, batch: int) -> None:
        """Take back a saved batch, and the resident too if it made them one."""
        with self._writing() as database:
            name = batches.undo(database, batch)
        if name:
            self._site.forget(name)

    @contextmanager
    def _changing(self, batch: int) -> Iterator[tuple[Connection, UnsavedBatch]]:
        with self._writing() as database:
            unsaved = batches.unsaved(database, self._monitor)
            if not unsaved or unsaved.id != batch:
                raise InputError("that enrolment was already saved or cancelled")
            yield database, unsaved

    @contextmanager
    def _writing(self) -> Iterator[Connection]:
        with self._lock:
            with transaction(self._site.folder, write=True, wait_s=_WAIT_S) as database:
                yield database
            self.refresh()
