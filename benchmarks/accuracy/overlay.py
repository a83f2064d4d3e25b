"""Real still recordings of an Intel 5300, with a simulated movement added."""

from benchmarks.accuracy.page import event_table
from benchmarks.accuracy.real import labelled_recordings, labelled_span
from benchmarks.accuracy.run import Run, judge
from csiwatch import Recording
from csiwatch.errors import InputError
from csiwatch.evaluation import MotionScore
from csiwatch.simulation import ACTIONS, add_movement

_SETS = ("quiet-or-walk", "resting")
_TRIALS = 300
_PIECE_S = 15.0


def section(run: Run) -> str:
    scores = {}
    for name in _SETS:
        pieces = [
            piece
            for recording, rows in labelled_recordings(run.data, [name])
            for row in rows
            if row["label"] == "still"
            for piece in _pieces(labelled_span(recording, row))
        ]
        seeds = run.seeds(_TRIALS)
        # Each piece gets a whole round of actions before the next one.
        chosen = (pieces[index // len(ACTIONS) % len(pieces)] for index in range(len(seeds)))
        trials = run.pool.map(_score, chosen, seeds, chunksize=6)
        title = f"`{name}`, {pieces[0].rate:.0f} packets/s"
        scores[(title,)] = sum(filter(None, trials), MotionScore())
    return event_table(["Still recording"], scores)


def _pieces(still: Recording) -> list[Recording]:
    count = max(1, int(still.duration / _PIECE_S))
    starts = (still.times[0] + index * _PIECE_S for index in range(count))
    return [still.between(start, start + _PIECE_S) for start in starts]


def _score(still: Recording, seed: int) -> MotionScore | None:
    try:
        recording, moved = add_movement(still, seed)
    except InputError:
        return None  # the movement is longer than the piece
    return MotionScore.of([moved], judge(recording)[0])
