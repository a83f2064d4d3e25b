"""Turning the stored walks of residents who were alone at home into lessons."""

from collections import defaultdict
from dataclasses import replace
from pathlib import Path

from csiwatch.site import judged, lessons
from csiwatch.site.database import transaction
from csiwatch.site.lone_stays import LoneStay, LoneWalk, choose_walks, stays_of
from csiwatch.site.serving import RecogniserCache, ViewId

_WAITING = """SELECT name, room, walks.id, unix, visit, at_door, views.id, digest FROM walks
    JOIN people ON people.id = alone_id JOIN views ON walk_id = walks.id ORDER BY unix"""
_KNOWN_ON = """SELECT visit, total(source = 'at home') FROM walks
    JOIN people ON people.id = known_id WHERE name = ? AND room = ? GROUP BY visit"""


class LoneLearner:
    def __init__(self, folder: Path, cache: RecogniserCache) -> None:
        self._folder, self._cache = folder, cache
        self._weighed: dict[tuple[str, str], set[tuple[int, bool]]] = {}

    def learn(self, now: float) -> int:
        """Returns how many walks became lessons. Only a stay that has newly ended costs time."""
        waiting: dict[tuple[str, str], dict[int, LoneWalk]] = defaultdict(dict)
        views: dict[int, list[ViewId]] = defaultdict(list)
        with transaction(self._folder) as database:
            for name, room, walk, unix, day, at_door, *view in database.execute(_WAITING):
                waiting[name, room][walk] = LoneWalk(walk, unix, day, at_door=bool(at_door))
                views[walk].append(ViewId(*view))
        count = 0
        for place, walks in waiting.items():
            stays = stays_of([*walks.values()], now)
            ended = {(walk.id, walk.at_door) for stay in stays for walk in stay}
            if not ended <= self._weighed.get(place, set()):
                count += self._weigh(*place, [self._loaded(stay, views) for stay in stays])
                self._weighed[place] = ended
        return count

    def _loaded(self, stay: LoneStay, views: dict[int, list[ViewId]]) -> LoneStay:
        return [replace(it, views=[*self._cache.features(views[it.id]).values()]) for it in stay]

    def _weigh(self, name: str, room: str, stays: list[LoneStay]) -> int:
        with transaction(self._folder) as database:
            known_on = dict(database.execute(_KNOWN_ON, (name, room)))
        choice = choose_walks(self._cache.serving().recogniser, name, stays, known_on)
        with transaction(self._folder, write=True) as database:
            count = lessons.settle(database, choice)
            judged.prune_lessons(database)
        return count
