"""A folder that knows a home's residents."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import date
from os import PathLike
from pathlib import Path
from threading import Lock
from typing import TYPE_CHECKING, Literal

from csiwatch.errors import InputError, require_extra
from csiwatch.identity.features import describe
from csiwatch.identity.recogniser import Recogniser
from csiwatch.identity.roster import FEWEST_WALKS, Roster
from csiwatch.identity.stay import Evidence, judge_in_turn
from csiwatch.identity.tffiid.calibration import Trained, calibrate
from csiwatch.identity.tffiid.settings import Settings
from csiwatch.identity.verdict import Verdict
from csiwatch.identity.walks import View, Walk, make_walk
from csiwatch.identity.whole_walk import examine
from csiwatch.offline import Input, find_walks
from csiwatch.recording import Recording
from csiwatch.site import walks as store
from csiwatch.site import weights
from csiwatch.site.database import NoSiteError, SiteError, transaction
from csiwatch.site.residents import Resident, advice, check_name

if TYPE_CHECKING:
    from csiwatch.identity.tffiid.training import Progress

EncoderName = Literal["auto", "light", "tffiid"]


@dataclass(frozen=True)
class Enrolment:
    added: int
    """How many walks were new."""
    person: Resident
    notes: Sequence[str]
    """What was left out, whether there is enough, and who is easily confused."""


@dataclass(frozen=True)
class Serving:
    """Which encoder gives the verdicts, and why. There is none without enough walks."""

    recogniser: Recogniser | None
    why: str
    state: str
    """Changes whenever the verdicts might."""


class Site:
    """The residents of one place, kept in `folder`. Any thread or process may share it.

    Args:
        folder: Made by the first enrolment, readable by its owner only.
        encoder: `"auto"` is the light encoder, until `train` finds TFF-IID better.

    Example:
        >>> site = Site("home")
        >>> site.enroll("Ada", recordings)
        >>> for walk in site.identify(evening):
        ...     print(walk.start, walk.verdict, walk.person)
    """

    def __init__(self, folder: str | PathLike[str], *, encoder: EncoderName = "auto") -> None:
        if encoder not in ("auto", "light", "tffiid"):
            raise InputError(f"the encoders are 'auto', 'light' and 'tffiid', not {encoder!r}")
        self.folder = Path(folder)
        self._encoder = encoder
        self._serving: Serving | None = None
        self._lock = Lock()

    def people(self) -> list[Resident]:
        """The residents, in the order of enrolment."""
        with suppress(NoSiteError), transaction(self.folder) as database:
            return store.people(database)
        return []

    def enroll(
        self,
        name: str,
        recordings: Recording | str | PathLike[str] | Iterable[Input],
        *,
        visit: str | None = None,
    ) -> Enrolment:
        """Find the walks in recordings of one person, and add them to that person.

        Walks with the same `visit` are validated together. It defaults to the day of the
        capture, or to today if the capture does not say.
        """
        check_name(name)
        inputs = [recordings] if isinstance(recordings, Recording | str | PathLike) else recordings
        walks = [walk for recording in inputs for walk in find_walks(recording)]
        return self.enroll_walk(name, *walks, visit=visit)

    def enroll_walk(
        self, name: str, *motions: Recording | View, visit: str | None = None
    ) -> Enrolment:
        """Like `enroll`, for motion intervals that are already cut out."""
        name = check_name(name)
        if not motions:
            raise InputError("no walk was found, so nobody was enrolled")
        light = self._light()
        shapes = light.packet_shapes if light else []
        walks: list[tuple[Walk, str]] = []
        refused: Counter[str] = Counter()
        for view in map(View.of, motions):
            try:
                walks.append((examine(view, shapes)[0], visit or _day_of(view.motion)))
            except InputError as error:
                refused[str(error)] += 1
        if not walks:
            raise InputError(f"nobody was enrolled: {'; '.join(refused)}")
        with transaction(self.folder, write=True) as database:
            added = store.add_walks(database, name, walks)
            person = next(person for person in store.people(database) if person.name == name)
        notes = [f"left out {count} of the intervals: {why}" for why, count in refused.items()]
        if added < len(walks):
            notes.append(f"{len(walks) - added} of the walks were enrolled already")
        notes += advice(person, self._light())
        if added and weights.stamp(self.folder):
            notes.append("TFF-IID has not seen these walks: run `csiwatch train` to use it again")
        return Enrolment(added, person, notes)

    def forget(self, name: str) -> None:
        """Erase a person's walks, their name in stored events, and all trained weights."""
        self._require()
        with transaction(self.folder, write=True, scrub=True) as database:
            store.erase(database, check_name(name))
            weights.erase(self.folder)
        self._serving = None

    def identify(self, recording: Input) -> list[Verdict]:
        """A verdict for each walk in a recording. If nobody moves, there is none."""
        self.serving()
        return list(judge_in_turn(map(self.weigh, find_walks(recording))))

    def judge(self, walk: Recording | View) -> Verdict:
        """The verdict on one motion interval that is already cut out."""
        return self.weigh(walk).verdict

    def weigh(self, walk: Recording | View) -> Evidence:
        """What is known of one motion interval, for adding up over a stay or over links."""
        serving = self.serving()
        if not serving.recogniser:
            return Evidence(*View.of(walk).span, reason=serving.why)
        return serving.recogniser.weigh(walk)

    def serving(self) -> Serving:
        """The encoder in use, after any change that another process has made."""
        with transaction(self.folder) as database:
            enrolled = store.state(database)
        state = f"{enrolled} {weights.stamp(self.folder)}"
        with self._lock:
            serving = self._serving
            if not serving or serving.state != state:
                serving = self._serving = Serving(*self._choose(enrolled), state)
            return serving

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
        require_extra("torch", "torch", "safetensors", feature="training TFF-IID")
        with transaction(self.folder) as database:
            enrolled, roster = store.state(database), store.roster(database)
        if not roster.walks or (roster.folds < 0).any():
            raise SiteError(f"training needs {FEWEST_WALKS} or more walks of every resident")
        from csiwatch.identity.tffiid.model_selection import train_and_compare

        extra = []
        for motion in (walk for recording in unlabelled for walk in find_walks(recording)):
            with suppress(InputError):
                extra.append(make_walk(motion, [roster.walks[0].packet_shape]))
        trained = train_and_compare(roster, extra, settings, progress)
        # Under the writers' lock, so that weights never outlive somebody who was forgotten.
        with transaction(self.folder, write=True) as database:
            if store.state(database) != enrolled:
                raise SiteError("the residents changed during training: train again")
            if trained.finished or not weights.load(self.folder, enrolled):
                weights.save(self.folder, enrolled, trained)
        if not trained.finished:
            raise KeyboardInterrupt
        return trained

    def _choose(self, enrolled: str) -> tuple[Recogniser | None, str]:
        trained = None if self._encoder == "light" else weights.load(self.folder, enrolled)
        if trained and (trained.is_better or self._encoder == "tffiid"):
            roster = self._roster()
            network = calibrate(trained.network, roster)
            recogniser = Recogniser.fit(roster.map(describe), network=network)
            return recogniser, f"encoder: TFF-IID ({trained.comparison})"
        if self._encoder == "tffiid":
            raise SiteError("TFF-IID is not trained on these residents: run `csiwatch train`")
        if not (light := self._light()):
            return None, f"nobody has {FEWEST_WALKS} enrolled walks yet: enroll more"
        return light, f"encoder: light ({trained.comparison})" if trained else "encoder: light"

    def _light(self) -> Recogniser | None:
        with suppress(NoSiteError):
            if ((roster := self._roster()).folds >= 0).any():
                return Recogniser.fit(roster.map(describe))
        return None

    def _roster(self) -> Roster[Walk]:
        with transaction(self.folder) as database:
            return store.roster(database)

    def _require(self) -> None:
        with transaction(self.folder):
            pass


def _day_of(motion: Recording) -> str:
    start = motion.source.start_unix
    return str(date.today() if start is None else date.fromtimestamp(start + motion.times[0]))
