"""Random training examples: crops of walks, in rooms that are not quite their own."""

from collections.abc import Sequence

import numpy as np

from csiwatch.arrays import Floats, Indices
from csiwatch.identity.tffiid.preprocessing import AMPLITUDES, SPECTRUM, align, series
from csiwatch.identity.tffiid.settings import Settings
from csiwatch.identity.walks import Walk

_SHORTEST_CROP = 0.55
_ROOM_CHANGES = 0.8


class Examples:
    """Draws from each person's walks. One class more holds decoys, who are nobody.

    With `changing_room`, most examples get the amplitudes of some other walk, so that only the
    Doppler spectrum is left to name the walker.
    """

    def __init__(
        self, people: Sequence[Sequence[Walk]], settings: Settings, *, changing_room: bool
    ) -> None:
        self._people, self._settings, self._changing_room = people, settings, changing_room
        self._walks = [walk for walks in people for walk in walks]
        self._rng = np.random.default_rng(settings.seed)
        self.classes = len(people) + 1

    def labelled(self) -> tuple[Floats, Indices]:
        labels = self._rng.permutation(self._settings.batch * self.classes)[: self._settings.batch]
        labels %= self.classes
        return np.array([self._example(label) for label in labels]), labels

    def unlabelled(self, others: Sequence[Walk]) -> Floats:
        walks = [*self._walks, *others]
        return np.array([self._crop(walks) for _ in range(self._settings.batch)])

    def _example(self, label: int) -> Floats:
        rng, is_decoy = self._rng, label == len(self._people)
        tokens = self._crop(self._walks if is_decoy else self._people[label])
        if self._changing_room and rng.random() < _ROOM_CHANGES:
            tokens[:, AMPLITUDES] = self._crop(self._walks)[:, AMPLITUDES]
        if is_decoy:
            # Somebody else: the channels stir in another order, and at another speed.
            both = tokens[:, AMPLITUDES].reshape(len(tokens), 2, -1)
            both = np.roll(both, rng.integers(1, both.shape[2] + 1), axis=2)
            tokens[:, AMPLITUDES] = both.reshape(len(tokens), -1)
            spectrum = tokens[:, SPECTRUM]
            bins = np.arange(spectrum.shape[1]) * rng.choice([0.7, 1.4])
            tokens[:, SPECTRUM] = spectrum.take(bins.round().astype(int), axis=1, mode="clip")
        return tokens

    def _crop(self, walks: Sequence[Walk]) -> Floats:
        rng, settings = self._rng, self._settings
        samples = series(walks[int(rng.integers(len(walks)))], settings)
        longest = min(len(samples), settings.tokens * settings.pooling)
        length = max(round(longest * rng.uniform(_SHORTEST_CROP, 1)), 2)
        start = rng.integers(len(samples) - length + 1)
        return align(samples[start : start + length], settings)
