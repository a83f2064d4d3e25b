"""What a site may promise: how its latest walks fare when it is learnt without them."""

from collections import Counter

import numpy as np

from csiwatch.identity.features import Features
from csiwatch.identity.recogniser import Recogniser
from csiwatch.identity.room_state import same_link
from csiwatch.identity.roster import FEWEST_WALKS, Roster

_RECENT, _HELD_OUT, _MOST_HELD_OUT = 40, 0.3, 6  # of each person's walks
_MOST_PEOPLE = 5
_RELIABLE = 0.6


def validation_notes(recogniser: Recogniser) -> list[str]:
    """Sentences about the link and the residents that were taught last."""
    if not recogniser.roster.walks:
        return []
    roster = _recent(recogniser.roster)
    held = roster.latest(_HELD_OUT, most=_MOST_HELD_OUT)
    learnt, tested = roster[~held], roster[held]
    if not held.any():
        return [f"no walk can be held out yet: that takes over {FEWEST_WALKS} of one person"]
    without = Recogniser.fit(learnt)
    verdicts = [without.weigh_features(walk).verdict for walk in tested.walks]
    named = sum(it.person == name for it, name in zip(verdicts, tested.people, strict=True))
    kinds = Counter(it.verdict for it in verdicts)
    notes = [
        f"of {len(verdicts)} held-out walks, {named} are named correctly, "
        f"{kinds['resident'] - named} wrongly, {kinds['undecided']} are undecided and "
        f"{kinds['stranger']} are called a stranger's"
    ]
    if named < _RELIABLE * len(verdicts):
        notes.append("expect many walks to be undecided: more walks of everybody may help")
    return notes + _strangers(learnt, tested)


def _recent(roster: Roster[Features]) -> Roster[Features]:
    roster = roster.where(lambda walk: same_link(walk, roster.walks[-1]))
    people = list(dict.fromkeys(reversed(roster.people)))[:_MOST_PEOPLE]
    return roster[roster.latest(1, most=_RECENT, leave=0) & np.isin(roster.people, people)]


def _strangers(learnt: Roster[Features], tested: Roster[Features]) -> list[str]:
    """Each resident in turn is taken off the list, and comes as a stranger."""
    if len(learnt.names) == 1:
        return ["with one resident, nothing shows how well strangers are refused"]
    passes: Counter[str] = Counter()
    for name, walks in zip(tested.names, tested.by_person(), strict=True):
        others = Recogniser.fit(learnt[np.array(learnt.people) != name])
        taken_for = (others.weigh_features(walk).verdict.person for walk in walks)
        passes.update(" and ".join(sorted([name, other])) for other in taken_for if other)
    notes = [
        f"{passes.total()} of them pass for another resident once their own walker is taken off "
        "the list; so few people cannot show how a real stranger would fare"
    ]
    confused = [pair for pair, count in passes.items() if count > 1]
    return [*notes, f"easily confused: {'; '.join(confused)}"] if confused else notes
