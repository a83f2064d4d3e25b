"""The judges that are compared on one draw of residents. Those that train need PyTorch."""

from collections.abc import Sequence

from csiwatch.evaluation.identity import methods
from csiwatch.identity.roster import Roster
from csiwatch.identity.tffiid.settings import Settings
from csiwatch.identity.walks import Walk


def judges_for(
    roster: Roster[Walk], *, published: Sequence[str] = (), network: bool = False, seed: int = 0
) -> dict[str, methods.Judge]:
    """Always the light encoder and its two controls.

    Args:
        published: `"published"` for TFF-IID as in its paper, and any of its variants.
        network: Also a site's network, as it serves (`tffiid`) and alone.
    """
    judges: dict[str, methods.Judge] = {}
    if published:
        from csiwatch.evaluation.identity.published import AsPublished

        models = AsPublished(roster, seed=seed)
        judges |= {name: models.judge(name) for name in published}
    if network:
        from csiwatch.identity.tffiid.training import Trainer

        trainer = Trainer(roster, Settings(seed=seed))
        trainer.run()
        trained = trainer.calibrate()
        judges["tffiid"] = methods.with_network(trained, roster)
        judges["network alone"] = methods.network_alone(trained)
    return judges | {name: methods.untrained(name, roster) for name in methods.UNTRAINED}
