"""Stage 3: one motion score for each frame, from all of its links."""

import numpy as np
from numpy.typing import NDArray

from csiwatch.compiled import kernel
from csiwatch.motion.tuning import Tuning


@kernel()
def score_frames(
    change: NDArray[np.float32], noise: NDArray[np.float32], tuning: Tuning
) -> NDArray[np.float64]:
    """Change over threshold, so that 1 is the threshold; NaN where no link could be judged."""
    scores = np.empty(len(change))
    for frame in range(len(change)):
        total, links = 0.0, 0
        for link in range(change.shape[1]):
            if not np.isnan(change[frame, link]):
                threshold = tuning.least_change + tuning.noise_share * noise[frame, link]
                total += np.sqrt(max(change[frame, link], 0) / threshold)
                links += 1
        scores[frame] = (total / links) ** 2 if links else np.nan
    return scores
