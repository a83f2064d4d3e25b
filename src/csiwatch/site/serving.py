"""From the stored walks to the recogniser that gives the verdicts."""

import hashlib
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from sqlite3 import Connection
from threading import Lock
from typing import NamedTuple, TypeVar

from csiwatch.errors import InputError
from csiwatch.identity.features import FEATURES_VERSION, Features, describe
from csiwatch.identity.openset import SingleThreshold
from csiwatch.identity.recogniser import Recogniser
from csiwatch.identity.roster import Roster
from csiwatch.identity.tffiid.calibration import calibrate
from csiwatch.identity.walks import Walk
from csiwatch.methods import EncoderName
from csiwatch.site import people, walks, weights
from csiwatch.site.database import NoSiteError, SiteError, transaction

_Walk = TypeVar("_Walk")
_BATCH = 50  # views in one transaction, so that writers never wait long for a reader


@dataclass(frozen=True)
class Serving:
    """Which encoder gives the verdicts, and why."""

    recogniser: Recogniser
    why: str
    state: str
    """Changes whenever the verdicts might."""


class ViewId(NamedTuple):
    row: int
    digest: str
    """Tells rows apart that have one number in a site and in one that has replaced it."""


class Taught(NamedTuple):
    view: ViewId
    label: str
    person: int | None
    visit: str


def taught(database: Connection) -> list[Taught]:
    """Oldest first. Of copies of one walk, the latest word counts."""
    rows = database.execute(
        "SELECT views.id, digest, label, person_id, visit FROM walks"
        " JOIN views ON walk_id = walks.id WHERE label IS NOT NULL ORDER BY walks.id, views.id"
    )
    return [*{digest: Taught(ViewId(row, digest), *rest) for row, digest, *rest in rows}.values()]


def fingerprint(rows: Iterable[Taught]) -> str:
    """Of who has which walks. Trained weights store it, so it is part of the site's format."""
    own = [(row.person, row.visit, row.view.digest) for row in rows if row.person]
    return hashlib.sha256(repr(own).encode()).hexdigest()


class RecogniserCache:
    """Holds the features of a site's walks, and reads only those that it has not met."""

    def __init__(self, folder: Path, encoder: EncoderName) -> None:
        self._folder, self._encoder = folder, encoder
        self._features: dict[ViewId, Features] = {}
        self._serving: Serving | None = None
        self._served: object = None
        self._lock = Lock()

    def serving(self) -> Serving:
        with self._lock:
            rows, names = self.taught()
            about = rows, names, weights.stamp(self._folder)
            if not self._serving or self._served != about:
                state = hashlib.sha256(repr(about).encode()).hexdigest()
                self._serving, self._served = Serving(*self._choose(rows, names), state), about
            return self._serving

    def light(self) -> Recogniser:
        """Without TFF-IID, which may be untrained; of nobody if there is no site yet."""
        try:
            return self._recogniser(*self.taught())
        except NoSiteError:
            return self._recogniser([], {})

    def taught(self) -> tuple[list[Taught], dict[int, str]]:
        """With everybody's name."""
        with transaction(self._folder) as database:
            return taught(database), people.names(database)

    def clear(self) -> None:
        with self._lock:
            self._features, self._serving, self._served = {}, None, None

    def features(self, views: Iterable[ViewId]) -> dict[ViewId, Features]:
        """Without those that another process has deleted meanwhile."""
        wanted, known = list(views), dict(self._features)
        missing = [view for view in wanted if view not in known]
        for first in range(0, len(missing), _BATCH):
            known |= self._read(missing[first : first + _BATCH])
        return {view: known[view] for view in wanted if view in known}

    def amplitudes(self, rows: Sequence[Taught], names: dict[int, str]) -> Roster[Walk]:
        """The residents' walks for TFF-IID, which serves the radio that was taught last."""
        features = self.features(row.view for row in rows if row.person)
        shapes = {view: walk.packet_shape for view, walk in features.items()}
        latest = next(reversed(shapes.values()), None)
        own = [row for row in rows if row.view in shapes and shapes[row.view] == latest]
        with transaction(self._folder) as database:
            return _roster(own, names, lambda view: walks.amplitudes(database, view.row))

    def _choose(self, rows: Sequence[Taught], names: dict[int, str]) -> tuple[Recogniser, str]:
        trained = (
            None if self._encoder == "light" else weights.load(self._folder, fingerprint(rows))
        )
        network, why = None, "encoder: light"
        if trained and (trained.is_better or self._encoder == "tffiid"):
            network, why = (
                calibrate(trained.network, self.amplitudes(rows, names)),
                "encoder: TFF-IID",
            )
        elif self._encoder == "tffiid":
            raise SiteError("TFF-IID is not trained on these residents: train it first")
        why = f"{why} ({trained.comparison})" if trained else why
        return self._recogniser(rows, names, network), why

    def _recogniser(
        self, rows: Sequence[Taught], names: dict[int, str], network: SingleThreshold | None = None
    ) -> Recogniser:
        features = self._features = self.features(row.view for row in rows)
        roster = _roster([row for row in rows if row.view in features], names, features.__getitem__)
        return Recogniser.fit(roster, network=network, residents=[*names.values()])

    def _read(self, views: Sequence[ViewId]) -> dict[ViewId, Features]:
        """Features that are missing, outdated or damaged are made again from the amplitudes."""
        found, outdated = {}, []
        query = "SELECT link, features_version, features FROM views WHERE id = ? AND digest = ?"
        with transaction(self._folder) as database:
            for view in views:
                for link, version, stored in database.execute(query, view).fetchall():
                    with suppress(InputError):
                        if version == FEATURES_VERSION:
                            found[view] = Features.from_bytes(stored)
                            continue
                    outdated.append((view, link, walks.amplitudes(database, view.row)))
        made = {view: describe(walk, link=link) for view, link, walk in outdated}
        if made:
            # They can always be made again, so a read-only or busy site does without the copy.
            with suppress(SiteError), transaction(self._folder, write=True, wait_s=2) as database:
                database.executemany(
                    "UPDATE views SET (features_version, features) = (?, ?)"
                    " WHERE id = ? AND digest = ?",
                    [(FEATURES_VERSION, walk.to_bytes(), *view) for view, walk in made.items()],
                )
        return found | made


def _roster(
    rows: Sequence[Taught], names: dict[int, str], load: Callable[[ViewId], _Walk]
) -> Roster[_Walk]:
    own = [row for row in rows if row.person]
    strangers, not_walks = (
        [load(row.view) for row in rows if row.label == label]
        for label in ("stranger", "not-a-walk")
    )
    walkers, visits = [names[row.person or 0] for row in own], [row.visit for row in own]
    return Roster([load(row.view) for row in own], walkers, visits, strangers, not_walks)
