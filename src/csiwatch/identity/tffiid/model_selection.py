"""Training a site's network, and finding out whether its second opinion helps there."""

from collections.abc import Sequence

import numpy as np

from csiwatch.identity.features import describe
from csiwatch.identity.recogniser import Recogniser
from csiwatch.identity.roster import Roster
from csiwatch.identity.tffiid.calibration import Trained, held_out_walks
from csiwatch.identity.tffiid.settings import Settings
from csiwatch.identity.tffiid.training import Progress, Trainer
from csiwatch.identity.walks import Walk


def train_and_compare(
    roster: Roster[Walk], unlabelled: Sequence[Walk], settings: Settings, progress: Progress | None
) -> Trained:
    """After an interrupt, the result is unfinished and is not put to use by default."""
    trainer = Trainer(roster, settings)
    try:
        trainer.run(unlabelled, progress)
        is_better, comparison = compare(roster, unlabelled, settings, progress)
    except KeyboardInterrupt:
        if not trainer.best:
            raise
        return Trained(trainer.folded(), False, "training was interrupted", finished=False)
    return Trained(trainer.folded(), is_better, comparison, finished=True)


def compare(
    roster: Roster[Walk], unlabelled: Sequence[Walk], settings: Settings, progress: Progress | None
) -> tuple[bool, str]:
    """Learn both encoders again without a third of the residents, who then come as strangers.

    A network keeps apart the people that it has learnt, so only unseen ones can test it.
    """
    order = np.random.default_rng(settings.seed).permutation(len(roster.names))
    unseen = np.isin(roster.labels, order[: max(round(len(order) / 3), 1)])
    held = held_out_walks(roster) & ~unseen
    learnt = roster[~unseen & ~held]
    if not (learnt.folds >= 0).any():
        return False, "comparing the encoders takes two residents with five walks each"
    trial = Trainer(roster[~unseen], settings)
    trial.run(unlabelled, progress and (lambda stage, *rest: progress(f"trial {stage}", *rest)))

    def shares(recogniser: Recogniser) -> tuple[float, float]:
        """Balanced accuracy, and the share of the strangers' walks that is refused."""
        found = [recogniser.weigh_walk(walk).verdict.person for walk in roster.walks]
        named = np.mean([found[i] == roster.people[i] for i in np.flatnonzero(held).tolist()])
        refused = np.mean([found[i] is None for i in np.flatnonzero(unseen)])
        return float(named + refused) / 2, float(refused)

    described = learnt.map(lambda walk: walk.derived(describe))
    network, network_refused = shares(Recogniser.fit(described, network=trial.calibrate()))
    light, light_refused = shares(Recogniser.fit(described))
    # Two standard errors of the difference, at their largest. A few walks flatter the network,
    # which also stopped early and set its limit on them.
    margin = float(np.sqrt((1 / held.sum() + 1 / unseen.sum()) / 2))
    return network > light + margin and network_refused >= light_refused, (
        f"balanced accuracy on held-out walks and people: TFF-IID {network:.0%}, "
        f"light {light:.0%}, where chance explains {100 * margin:.0f} points; "
        f"strangers refused: {network_refused:.0%} and {light_refused:.0%}"
    )
