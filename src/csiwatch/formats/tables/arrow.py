"""Arrow splits the regular blocks of every table, and parses their numbers.

It is as fast as polars on fractions and faster on whole numbers, and it also reads Parquet. It
takes the NaN that Python's loggers write into JSON, which msgspec and orjson refuse. It releases
the interpreter's lock, so blocks are read side by side.
"""

from collections import Counter, deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any

import numpy as np
from numpy.typing import NDArray

from csiwatch.formats.tables.beside import LABELS
from csiwatch.formats.tables.blocks import Block, from_lists
from csiwatch.formats.tables.cells import FEWEST_CSI_VALUES, Group, lists
from csiwatch.formats.tables.columns import Columns

_MOST_THREADS = 4  # more would wait for the one that stores the rows


def read_blocks(
    pieces: Iterable[bytes],
    regular: Callable[[bytes], Block | None],
    irregular: Callable[[bytes], Block],
) -> Iterator[Block]:
    """Each piece's block in order. Threads try `regular` on the next few pieces meanwhile."""
    import pyarrow

    # Arrow's count follows OMP_NUM_THREADS, which is 1 in worker processes.
    threads = min(pyarrow.cpu_count(), _MOST_THREADS)
    if threads == 1:
        yield from (regular(piece) or irregular(piece) for piece in pieces)
        return
    ahead: deque[tuple[bytes, Future[Block | None]]] = deque()

    def oldest() -> Block:
        piece, attempt = ahead.popleft()
        return attempt.result() or irregular(piece)

    with ThreadPoolExecutor(threads) as pool:
        for piece in pieces:
            ahead.append((piece, pool.submit(regular, piece)))
            if len(ahead) > threads:
                yield oldest()
        while ahead:
            yield oldest()


def from_batch(batch: Any, columns: Columns, names: Sequence[str]) -> Block | None:
    """From a batch with these `names` for the columns; `None` unless each row is a packet."""
    beside = {name: _cells(name, batch[names[column]]) for name, column in columns.beside.items()}
    chosen = [names[column] for column in columns.csi.ravel().tolist()]
    if columns.listed:
        csi = [*from_lists([_lists(batch[name]) for name in chosen])]
    else:
        csi = [Group(np.arange(len(batch)), _single(_matrix(batch.select(chosen))))]
    is_whole = sum(len(group.rows) for group in csi) == len(batch)
    return Block(csi, beside, Counter()) if is_whole else None


def is_number(kind: Any) -> bool:
    from pyarrow import types

    return bool(types.is_floating(kind) or types.is_integer(kind))


def _cells(name: str, cells: Any) -> Any:
    """Labels do not become floats, which spell them differently and round the long ones."""
    return _vector(cells) if is_number(cells.type) and name not in LABELS else cells.to_pylist()


def _lists(cells: Any) -> Iterable[Group]:
    from pyarrow import types

    if not (types.is_list(cells.type) and is_number(cells.type.value_type)) or cells.null_count:
        return lists(cells.to_pylist())
    offsets, values = _vector(cells.offsets).astype(np.intp), _single(_vector(cells.values))
    sizes, groups = np.diff(offsets), []
    for size in np.unique(sizes[sizes >= FEWEST_CSI_VALUES]).tolist():
        rows = np.flatnonzero(sizes == size)
        windows = np.lib.stride_tricks.sliding_window_view(values, size)
        groups.append(Group(rows, windows[offsets[rows]]))
    return groups


def _vector(cells: Any) -> NDArray[Any]:
    """`cells.to_numpy()` would import pandas."""
    import pyarrow

    return _matrix(pyarrow.record_batch([cells], [""]))[:, 0]


def _matrix(batch: Any) -> NDArray[Any]:
    return np.asarray(batch.to_tensor(null_to_nan=True, row_major=False))


def _single(values: NDArray[Any]) -> NDArray[np.float32]:
    with np.errstate(over="ignore"):
        return np.ascontiguousarray(values, np.float32)
