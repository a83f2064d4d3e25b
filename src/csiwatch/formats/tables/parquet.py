"""Parquet files, read a batch at a time."""

from collections.abc import Iterator
from typing import IO, Any

from csiwatch.formats.datasets.containers import damage_reported
from csiwatch.formats.tables.blocks import Block, Sheet, from_batch
from csiwatch.formats.tables.columns import Columns
from csiwatch.formats.tables.documents import Record, records, sheet_of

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
    sheet = sheet_of("parquet", head, lambda: ((flattened(it), 0) for it in batches(_BATCH_ROWS)))

    def blocks(columns: Columns) -> Iterator[Block]:
        kinds = table.schema_arrow.types
        plain = sheet.keys == names and all(
            types.is_floating(kinds[at]) or types.is_integer(kinds[at]) for at in columns.csi.flat
        )
        if plain:
            return (from_batch(batch, columns, names) for batch in batches(_BATCH_ROWS))
        return sheet.blocks(columns)

    return sheet._replace(blocks=blocks)
