"""A folder that knows a home's residents, and keeps learning them."""

from __future__ import annotations

import time
from collections.abc import Iterable, Sequence
from contextlib import AbstractContextManager, suppress
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from sqlite3 import Connection
from threading import Lock
from typing import TYPE_CHECKING, Unpack, cast, get_args

import numpy as np

from csiwatch.errors import InputError
from csiwatch.formats.inputs import Input
from csiwatch.formats.options import ReadOptions
from csiwatch.identity.stay import Stay, combine_views, judge_in_turn
from csiwatch.identity.tffiid.calibration import Trained
from csiwatch.identity.tffiid.settings import Settings
from csiwatch.identity.validation import validation_notes
from csiwatch.identity.verdict import Verdict
from csiwatch.methods import EncoderName
from csiwatch.offline import Findings, find_walks
from csiwatch.recording import Recording
from csiwatch.site import at_home, judged, lessons, people, walks, weights
from csiwatch.site.at_home import AtHome
from csiwatch.site.database import NoSiteError, transaction
from csiwatch.site.learnable_walks import Motion, learnable, views_of, whole_walks
from csiwatch.site.lessons import Label, Lesson
from csiwatch.site.lone_learner import LoneLearner
from csiwatch.site.lone_stays import STAY_PAUSE_S
from csiwatch.site.names import check_name
from csiwatch.site.people import Resident
from csiwatch.site.serving import RecogniserCache, Serving
from csiwatch.site.training import train_network

if TYPE_CHECKING:
    from csiwatch.identity.tffiid.training import Progress

_KEEPING_WAIT_S = 2.0  # the next walk's verdict waits too


@dataclass(frozen=True)
class Enrolment:
    added: int
    """How many walks were new."""
    person: Resident
    notes: Sequence[str]
    """What was left out, whether there is enough, and who is easily confused."""


@dataclass(frozen=True)
class CheckedWalk:
    views: walks.Examined
    looks_like: str | None
    is_room_new: bool
    """The site has walks, but none that this one can be compared with."""


class Site:
    """The residents of one home, kept in `folder`. Any thread or process may share it.

    Args:
        folder: Made along with its first resident, readable by its owner only.
        encoder: `"auto"` is the light encoder, until `train` finds TFF-IID better.

    Example:
        >>> from csiwatch.simulation import Home
        >>> home, site = Home(5), Site("home")
        >>> for person, name in enumerate(["Ada", "Ben"]):
        ...     _ = site.enroll(name, [home.walk(person, take=n).record() for n in range(10)])
        >>> [(it.verdict, it.person) for it in site.identify(home.timeline(60).record())]
        [('resident', 'Ada'), ('undecided', None), ('undecided', None)]
    """

    def __init__(self, folder: str | PathLike[str], *, encoder: EncoderName = "auto") -> None:
        if encoder not in get_args(EncoderName):
            raise InputError(f"the encoders are {get_args(EncoderName)}, not {encoder!r}")
        self.folder = Path(folder)
        self._cache = RecogniserCache(self.folder, encoder)
        self._learner = LoneLearner(self.folder, self._cache)
        self._keeping = Lock()
        self._stays: dict[str, tuple[Stay, float]] = {}
        self._unkept: list[judged.JudgedWalk] = []

    def people(self) -> list[Resident]:
        """The residents, in the order of enrolment."""
        with suppress(NoSiteError), transaction(self.folder) as database:
            return [*people.residents(database).values()]
        return []

    def add_residents(self, *names: str) -> None:
        """Add people without any walks, who are then learnt by `correct` or `learn`."""
        checked = list(map(check_name, names))
        with transaction(self.folder, write=True) as database:
            for name in checked:
                people.find_or_add(database, name)

    def enroll(
        self,
        name: str,
        recordings: Input | Iterable[Input],
        *,
        visit: str | None = None,
        **reading: Unpack[ReadOptions],
    ) -> Enrolment:
        """Find the walks in recordings of one person, and add them to that person.

        Walks with the same `visit` are validated together. It defaults to the day of the
        capture, or to today if the capture does not say. `reading` has the options of `read`.
        """
        check_name(name)
        is_one = isinstance(recordings, Recording | str | PathLike | np.ndarray)
        inputs = cast("Iterable[Input]", [recordings] if is_one else recordings)
        motions = [walk for recording in inputs for walk in find_walks(recording, **reading)]
        return self.enroll_walk(name, *motions, visit=visit)

    def enroll_walk(self, name: str, *motions: Motion, visit: str | None = None) -> Enrolment:
        """Like `enroll`, for motion intervals that are already cut out."""
        check_name(name)
        if not motions:
            raise InputError("no walk was found, so nobody was enrolled")
        shapes = self._cache.light().packet_shapes
        whole, refused = whole_walks(motions, shapes, visit)
        with transaction(self.folder, write=True) as database:
            person = people.find_or_add(database, name)
            added = walks.enrol(database, person, whole)
            resident = people.residents(database)[person]
        notes = [f"left out {count} of the intervals: {why}" for why, count in refused.items()]
        if added < len(whole):
            notes.append(f"{len(whole) - added} of the walks were enrolled already")
        found = {walk.packet_shape for views, _ in whole for walk, _ in views}
        if shapes and (new := found - set(shapes)):
            notes.append(f"the site had no radio with {new.pop()}: enroll everybody on it")
        notes += [*resident.advice, *validation_notes(self._cache.light())]
        if added and weights.stamp(self.folder):
            notes.append("TFF-IID has not seen these walks: train it again to use it")
        return Enrolment(added, resident, notes)

    def check_walk(self, motion: Motion) -> CheckedWalk:
        """What a person should know before they enrol a motion.

        Raises:
            InputError: with the reason, if `enroll_walk` would leave it out.
        """
        light = self._cache.light()
        views = learnable(views_of(motion), light.packet_shapes)
        weighed = [light.weigh_features(view) for _, view in views]
        is_known = any(view.knows(name) for view in weighed for name in light.names)
        is_learnt = bool((light.roster.folds >= 0).any())
        return CheckedWalk(views, combine_views(weighed).verdict.person, is_learnt and not is_known)

    def rename(self, old: str, new: str) -> bool:
        """Rename a resident, in stored events too. Returns whether that merged two residents."""
        with self._changing() as database:
            return people.rename(database, old, new)

    def forget(self, name: str) -> None:
        """Erase a person's walks, all that may be theirs, their name and all trained weights."""
        with self._changing(scrub=True) as database:
            people.erase(database, name)
            weights.erase(self.folder)
        self._cache.clear()

    def identify(self, recording: Input, **reading: Unpack[ReadOptions]) -> list[Verdict]:
        """A verdict for each walk in a recording. If nobody moves, there is none.

        `reading` has the options of `read`.

        Raises:
            InputError: If the link could not see at any time, as `segment` does.
        """
        verdicts, found = self.scan(recording, **reading)
        found.report_blindness()
        return verdicts

    def scan(
        self, recording: Input, **reading: Unpack[ReadOptions]
    ) -> tuple[list[Verdict], Findings]:
        """Like `identify`, but it returns what the link could not see, as the `gaps` found."""
        weigh, found = self.serving().recogniser.weigh, Findings()
        return [*judge_in_turn(map(weigh, find_walks(recording, found, **reading)))], found

    def judge(self, walk: Motion) -> Verdict:
        """The verdict on one walk by itself. Nothing is stored."""
        return combine_views([*map(self.serving().recogniser.weigh, views_of(walk))]).verdict

    def observe(
        self,
        walk: Motion,
        *,
        event: str,
        unix: float | None = None,
        room: str = "",
        later: bool = False,
    ) -> Verdict:
        """Judge a walk along with those just before it in `room`, and keep it to learn from.

        Args:
            event: The id by which `correct` finds the walk.
            unix: When it happened; by default, now.
            later: Leave storing the walk, which may be slow or fail, to `keep_observed`.
        """
        unix = time.time() if unix is None else unix
        stay, last = self._stays.get(room, (Stay(), unix))
        stay = stay if abs(unix - last) < STAY_PAUSE_S else Stay()
        self._stays[room] = stay, unix
        studies = [*map(self.serving().recogniser.study, views_of(walk))]
        verdict = stay.add(combine_views([evidence for evidence, _ in studies]))
        if views := [examined for _, examined in studies if examined]:
            with self._keeping:
                self._unkept.append(judged.JudgedWalk(views, verdict.person, event, unix, room))
        if not later:
            self.keep_observed()
        return verdict

    def keep_observed(self) -> None:
        """Store the walks that were observed with `later`, all at once. A failure loses them."""
        with self._keeping:
            unkept, self._unkept = self._unkept, []
        if unkept:
            with transaction(self.folder, write=True, wait_s=_KEEPING_WAIT_S) as database:
                judged.keep(database, unkept)

    def correct(
        self,
        event: str,
        *,
        person: str | None = None,
        stranger: bool = False,
        not_a_walk: bool = False,
        new: bool = False,
    ) -> Lesson:
        """Correct the verdict of a walk's event, and learn from the walk if it is still kept.

        A `person` whom the site lacks is refused as a slip of the pen, unless they are `new`.
        """
        if (person is not None) + stranger + not_a_walk != 1:
            raise InputError("give one of person=, stranger= and not_a_walk=")
        label: Label = "stranger" if stranger else "not-a-walk" if not_a_walk else "resident"
        with self._changing() as database:
            find = people.find_or_add if new else people.require
            walker = None if person is None else find(database, person)
            lesson = lessons.correct(database, event.strip(), label, walker)
            judged.prune_lessons(database)
            return lesson

    def at_home(self) -> AtHome:
        """Who is at home, as the site was last told."""
        with transaction(self.folder) as database:
            return at_home.read(database)

    def set_at_home(
        self, names: Iterable[str] | None, *, guests: bool = False, unix: float | None = None
    ) -> None:
        """Say that just these residents are at home, or with None that nobody knows."""
        names = [names] if isinstance(names, str) else names
        with self._changing() as database:
            present = {people.require(database, name) for name in names or ()}
            told = {it: None if names is None else it in present for it in people.names(database)}
            at_home.tell(database, told, guests, time.time() if unix is None else unix)

    def set_home(self, name: str, is_home: bool | None) -> None:
        """Say of one resident whether they are at home, or with None that nobody knows."""
        with self._changing() as database:
            at_home.tell(database, {people.require(database, name): is_home}, None, time.time())

    def set_guests(self, guests: bool) -> None:
        """Say whether there are guests. Who is at home teaches nothing while there are."""
        with self._changing() as database:
            at_home.tell(database, {}, guests, time.time())

    def learn(self, *, unix: float | None = None) -> int:
        """Learn from the observed walks of lone residents, and delete walks that are too old.

        Returns how many were learnt. `live` calls this every few seconds.
        """
        now = time.time() if unix is None else unix
        with self._changing() as database:
            judged.prune(database, now)
        return self._learner.learn(now)

    def lessons(self, person: str | None = None) -> list[Lesson]:
        """What corrections and who was at home have taught, or of one resident, oldest first."""
        with transaction(self.folder) as database:
            walker = None if person is None else people.require(database, person)
            return lessons.listed(database, person=walker)

    def unlearn(self, *events: str) -> None:
        """Undo the lessons of these events: all of them, or none if one is unknown."""
        with self._changing() as database:
            for event in dict.fromkeys(map(str.strip, events)):
                lessons.undo(database, event)

    def serving(self) -> Serving:
        """The encoder in use, after any change that another process has made."""
        return self._cache.serving()

    def train(
        self,
        *,
        unlabelled: Iterable[Input] = (),
        settings: Settings = Settings(),  # noqa: B008 (frozen)
        progress: Progress | None = None,
    ) -> Trained:
        """Train TFF-IID on the site's walks, and compare it with the light encoder.

        The walks in `unlabelled`, by anybody, are used for pre-training only. An interrupt
        keeps the best weights so far, unless the site has finished ones, and is raised again.
        """
        return train_network(self.folder, self._cache, unlabelled, settings, progress)

    def _changing(self, *, scrub: bool = False) -> AbstractContextManager[Connection]:
        return transaction(self.folder, write=True, create=False, scrub=scrub)
