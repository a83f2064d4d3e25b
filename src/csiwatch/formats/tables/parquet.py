"""Parquet files, read a batch at a time."""

from collections.abc import Iterator
from typing import IO, Any

from csiwatch.formats.datasets.containers import damage_reported
from csiwatch.formats.tables.arrow import from_batch, is_number
from csiwatch.formats.tables.blocks import Block, Sheet
from csiwatch.formats.tables.columns import Columns
from csiwatch.formats.tables.documents import (
    HEAD_RECORDS,
    Record,
    from_records,
    keys_of,
    records,
    rows_of,
)

_BATCH_ROWS, _HEAD_ROWS = 2000, 100


def open_parquet(file: IO[bytes]) -> Sheet:
    import pyarrow
    from pyarrow import parquet, types

    with damage_reported():
        table = parquet.ParquetFile(file, buffer_size=1 << 16, pre_buffer=False)
        names = table.schema_arrow.names

    def batches(rows: int) -> Iterator[Any]:
        with damage_reported():
            for batch in table.iter_batches(rows, use_threads=False):
                for at, field in enumerate(batch.schema):
                    if types.is_duration(field.type):
                        ticks = batch[at].cast(pyarrow.int64())
                        batch = batch.set_column(at, f"{field.name} {field.type.unit}", ticks)
                    elif types.is_temporal(field.type):
                        batch = batch.set_column(at, field.name, batch[at].cast(pyarrow.string()))
                yield batch

    def flattened(batch: Any) -> list[Record]:
        with damage_reported():
            return records(batch.to_pylist()) if len(batch) else []

    head = next(map(flattened, batches(_HEAD_ROWS)), [])
    keys = keys_of(head)

    def blocks(columns: Columns) -> Iterator[Block]:
        kinds = table.schema_arrow.types
        plain = keys == names and all(
            types.is_list(kinds[at]) if columns.listed else is_number(kinds[at])
            for at in columns.csi.flat
        )
        for batch in batches(_BATCH_ROWS):
            with damage_reported():
                block = from_batch(batch, columns, names) if plain else None
            yield block or from_records(flattened(batch), keys, columns)

    return Sheet("parquet", rows_of(head[:HEAD_RECORDS], keys), keys, blocks)
