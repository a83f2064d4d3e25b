"""Made-up walkers who are easy to tell apart: each stirs the subcarriers in their own way."""

import numpy as np
from scipy.ndimage import gaussian_filter1d

from csiwatch import Recording
from csiwatch.identity.roster import Roster
from csiwatch.identity.tffiid.settings import Settings
from csiwatch.identity.walks import make_walk

TINY = Settings(
    window_s=2, layers=2, width=12, heads=3, hidden=16, latent=4, pretraining_epochs=1, epochs=4
)


def ripples(rng, count, subcarriers):
    across = np.linspace(0, np.pi, subcarriers)
    return np.cos(across * rng.uniform(0.5, 7, (count, 1)) + rng.uniform(0, 7, (count, 1)))


def walk(person, take=0, *, room=0, seconds=5.0, rate=30, subcarriers=24, motion=0.1):
    rng = np.random.default_rng([person, take])
    times = np.arange(round(seconds * rate)) / rate
    flicker = 2 * gaussian_filter1d(rng.normal(size=(len(times), 5)), 2, axis=0)
    stir = flicker @ ripples(np.random.default_rng(person + 100), 5, subcarriers)
    profile = 30 * np.exp(0.4 * ripples(np.random.default_rng(room), 2, subcarriers).sum(axis=0))
    return Recording(profile * (1 + motion * stir + rng.normal(0, 0.005, stir.shape)), times)


def walks(person, count=6, first=0, **options):
    return [walk(person, take, **options) for take in range(first, first + count)]


def roster(people, count=6):
    made = [make_walk(one) for person in people for one in walks(person, count)]
    return Roster(made, [str(p) for p in people for _ in range(count)], ["monday"] * len(made))


def saved(folder, person, count=6, first=0, **options):
    """The paths of `.npy` files, which need `--rate 30`."""
    paths = [folder / f"{person}-{take}.npy" for take in range(first, first + count)]
    for path, recording in zip(paths, walks(person, count, first, **options), strict=True):
        np.save(path, recording.csi[:, :, 0, 0])
    return paths
