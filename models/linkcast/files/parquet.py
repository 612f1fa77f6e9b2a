"""A Parquet file, or a folder of parts as Spark and other engines write it."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

import pyarrow as pa
import pyarrow.parquet

from linkcast.errors import InputError
from linkcast.files.options import ReadOptions
from linkcast.files.source import Source, is_folder
from linkcast.files.table import OWN_MARK, Table

if TYPE_CHECKING:
    from pyarrow.dataset import Dataset

_INT96_UNIT = "us"  # nanoseconds would wrap around after 2262


def read_parquet(source: Source, options: ReadOptions) -> Table:
    with _refusing(source.name):
        arrow = _folder(source.name).to_table() if source.is_folder else _file(pa.BufferReader(source.data)).read()
    return _table(arrow, source.name, options)


def read_parquet_parts(path: str, options: ReadOptions, rows: int) -> Iterator[Table]:
    """The same from a file or a folder on disk, at most so many rows at a time."""
    with _refusing(path):
        if is_folder(path):
            batches = _folder(path).to_batches(batch_size=rows, batch_readahead=0, fragment_readahead=0)
        else:
            batches = _file(path).iter_batches(rows)
        for batch in filter(len, batches):
            yield _table(pa.table(batch), path, options)


@contextmanager
def _refusing(origin: str) -> Iterator[None]:
    try:
        yield
    except (pa.ArrowException, OSError) as error:
        raise InputError(f"{origin} cannot be read as Parquet: {error}") from None


def _table(arrow: pa.Table, origin: str, options: ReadOptions) -> Table:
    table = Table.from_arrow(arrow, origin, options, "Parquet")
    table.is_own = OWN_MARK.items() <= (arrow.schema.metadata or {}).items()
    return table


def _file(file: pa.NativeFile | str) -> pyarrow.parquet.ParquetFile:
    # With `pre_buffer`, reading in batches would keep all that it has read.
    return pyarrow.parquet.ParquetFile(file, coerce_int96_timestamp_unit=_INT96_UNIT, pre_buffer=False)


def _folder(folder: str) -> "Dataset":
    """Folders such as `event=buy` give columns. By itself pyarrow would keep only the first part's columns."""
    from pyarrow.dataset import ParquetFileFormat, dataset

    form = ParquetFileFormat(coerce_int96_timestamp_unit=_INT96_UNIT)
    parts = dataset(folder, format=form, partitioning="hive")
    schemas = [parts.schema, *(part.physical_schema for part in parts.get_fragments())]
    return dataset(folder, pa.unify_schemas(schemas, promote_options="permissive"), form, partitioning="hive")
