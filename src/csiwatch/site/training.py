"""Training TFF-IID on a site's walks, and storing its weights."""

from __future__ import annotations

from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from csiwatch.errors import InputError, require_extra
from csiwatch.formats.inputs import Input
from csiwatch.identity.roster import FEWEST_WALKS
from csiwatch.identity.tffiid.calibration import Trained
from csiwatch.identity.tffiid.settings import Settings
from csiwatch.identity.walks import make_walk
from csiwatch.offline import find_walks
from csiwatch.site import weights
from csiwatch.site.database import SiteError, transaction
from csiwatch.site.serving import RecogniserCache, fingerprint, taught

if TYPE_CHECKING:
    from csiwatch.identity.tffiid.training import Progress


def train_network(
    folder: Path,
    cache: RecogniserCache,
    unlabelled: Iterable[Input],
    settings: Settings,
    progress: Progress | None,
) -> Trained:
    require_extra("torch", "torch", "safetensors", feature="training TFF-IID")
    rows, names = cache.taught()
    roster, enrolled = cache.amplitudes(rows, names), fingerprint(rows)
    if not names or len(roster.names) < len(names) or (roster.folds < 0).any():
        raise SiteError(f"training needs {FEWEST_WALKS} or more walks of every resident")
    from csiwatch.identity.tffiid.model_selection import train_and_compare

    extra, shape = [], roster.walks[0].packet_shape
    for motion in (walk for recording in unlabelled for walk in find_walks(recording)):
        with suppress(InputError):
            extra.append(make_walk(motion, [shape]))
    extra = [walk for walk in extra if walk.packet_shape == shape]
    trained = train_and_compare(roster, extra, settings, progress)
    # Under the writers' lock, so that weights never outlive somebody who was forgotten.
    with transaction(folder, write=True) as database:
        if fingerprint(taught(database)) != enrolled:
            raise SiteError("the residents changed during training: train again")
        if trained.finished or not weights.load(folder, enrolled):
            weights.save(folder, enrolled, trained)
    if not trained.finished:
        raise KeyboardInterrupt
    return trained
