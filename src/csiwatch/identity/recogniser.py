"""From one motion interval to evidence, against all that a site has learnt."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

from csiwatch.blas import one_blas_thread
from csiwatch.errors import InputError
from csiwatch.identity.features import Features, describe
from csiwatch.identity.link_model import LinkModel
from csiwatch.identity.openset import SingleThreshold
from csiwatch.identity.room_state import RoomState, same_link
from csiwatch.identity.roster import FEWEST_WALKS, Roster
from csiwatch.identity.stay import Evidence
from csiwatch.identity.walks import PacketShape, Walk, make_walk
from csiwatch.identity.weighing import gait_odds
from csiwatch.identity.whole_walk import why_not_a_walk
from csiwatch.recording import Recording, View


@dataclass(frozen=True, eq=False)
class Recogniser:
    """Serves any mix of links, radios and rooms. It fits only what a walk needs, and keeps that."""

    roster: Roster[Features]
    names: tuple[str, ...]
    network: SingleThreshold | None = None
    """TFF-IID, as a second opinion that can withhold a name or an accusation."""
    _links: dict[tuple[Features, ...], LinkModel] = field(default_factory=dict, repr=False)

    @classmethod
    def fit(
        cls,
        roster: Roster[Features],
        *,
        network: SingleThreshold | None = None,
        residents: Sequence[str] = (),
    ) -> Recogniser:
        """`residents` may add some who have no walks yet. Until they do, nobody is accused."""
        return cls(roster, tuple(dict.fromkeys([*roster.names, *residents])), network)

    @cached_property
    def packet_shapes(self) -> list[PacketShape]:
        return list(dict.fromkeys(walk.packet_shape for walk in self.roster.walks))

    def weigh(self, motion: Recording | View) -> Evidence:
        return self.study(View.of(motion))[0]

    @one_blas_thread
    def study(self, view: View) -> tuple[Evidence, tuple[Walk, Features] | None]:
        """The evidence, and what `examine` would give if the view may be learnt."""
        try:
            walk = make_walk(view, self.packet_shapes)
            features = describe(walk, link=view.link)
            evidence = self.weigh_walk(walk, features)
        except InputError as error:
            return Evidence(*view.span, reason=str(error)), None
        evidence = replace(evidence, start=view.span[0], end=view.span[1])
        return evidence, None if why_not_a_walk(features) else (walk, features)

    def weigh_walk(self, walk: Walk, features: Features | None = None) -> Evidence:
        evidence = self.weigh_features(features or walk.derived(describe))
        if not (evidence.clues and self.network and self.network.packet_shape == walk.packet_shape):
            return evidence
        opinion = self.network.opinion(walk)
        return replace(evidence, clues=[replace(evidence.clues[0], network=opinion)])

    @one_blas_thread
    def weigh_features(self, walk: Features) -> Evidence:
        link = self._link_model(walk)
        if reason := why_not_a_walk(walk, link.usual_walks(walk).values() if link else ()):
            return Evidence(0, walk.seconds, reason=reason)
        if not link:
            return Evidence(0, walk.seconds, reason=self._why_unknown(walk), is_walk=True)
        clue = link.clue(walk)
        if len(clue.unfit) == len(link.known):
            return Evidence(0, walk.seconds, reason=next(iter(clue.unfit.values())))
        return Evidence(0, walk.seconds, [clue], is_walk=True)

    def doubt(self, walks: Sequence[Features], name: str) -> str | None:
        """Why the walks of one stay may be somebody else's; None if `name` is plausible."""
        stay = [self.weigh_features(walk) for walk in walks]
        if reason := next((walk.reason for walk in stay if not walk.is_walk), None):
            return reason
        if stay[-1].after(stay[:-1]).person not in (None, name):
            return "like another resident's"
        clues = [clue for walk in stay for clue in walk.clues]
        matches = [clue.matches[name] for clue in clues if name in clue.matches]
        beyond = sum(m.excess.whole - stay[-1].limits.far for m in matches if m.same_room)
        earlier = [walk.clues for walk in stay[:-1]]
        odds = gait_odds(stay[-1].clues, earlier, steps=True, lenient=True).get(name, 0)
        return "unlike this resident's walks" if beyond > 0 or odds < 0 else None

    def _link_model(self, walk: Features) -> LinkModel | None:
        roster = self.roster.where(lambda other: same_link(walk, other))
        if len(links := {other.link for other in roster.walks} - {""}) > 1:
            # A capture does not say which link made it, but the channel does.
            states = {it: RoomState([w for w in roster.walks if w.link == it]) for it in links}
            link = min(links, key=lambda it: states[it].change_db(walk))
            roster = roster.where(lambda other: other.link in ("", link))
        key = tuple(roster.walks)
        if key not in self._links:
            self._links[key] = LinkModel(roster, self.names)
        return self._links[key] if self._links[key].known else None

    def _why_unknown(self, walk: Features) -> str:
        rates = [it.rate for it in self.roster.walks if it.packet_shape == walk.packet_shape]
        if self.packet_shapes and not rates:
            return (
                f"the radio gives {walk.packet_shape}, but the site has {self.packet_shapes[-1]}: "
                "enroll everybody on this radio too"
            )
        if rates and not min(rates) / 2 <= walk.rate <= max(rates) * 2:
            return (
                f"{walk.rate:.0f} packets/s, but enrolment had {min(rates):.0f} to "
                f"{max(rates):.0f}: restore that rate, or enroll everybody at this one too"
            )
        return f"nobody has {FEWEST_WALKS} enrolled walks on this link yet: enroll more"
