"""A Parquet file, or a folder of parts as Spark and other engines write it."""

import pyarrow as pa
import pyarrow.parquet

from linkcast.errors import InputError
from linkcast.files.options import ReadOptions
from linkcast.files.source import Source
from linkcast.files.table import OWN_MARK, Table

_INT96_UNIT = "us"  # nanoseconds would wrap around after 2262


def read_parquet(source: Source, options: ReadOptions) -> Table:
    try:
        if source.is_folder:
            arrow = _read_parts(source.name)
        else:
            file = pa.BufferReader(source.data)
            arrow = pyarrow.parquet.ParquetFile(file, coerce_int96_timestamp_unit=_INT96_UNIT).read()
    except (pa.ArrowException, OSError) as error:
        raise InputError(f"{source.name} cannot be read as Parquet: {error}") from None
    table = Table.from_arrow(arrow, source.name, options, "Parquet")
    table.is_own = OWN_MARK.items() <= (arrow.schema.metadata or {}).items()
    return table


def _read_parts(folder: str) -> pa.Table:
    """Folders such as `event=buy` give columns. By itself pyarrow would keep only the first part's columns."""
    from pyarrow.dataset import ParquetFileFormat, dataset

    form = ParquetFileFormat(coerce_int96_timestamp_unit=_INT96_UNIT)
    parts = dataset(folder, format=form, partitioning="hive")
    schemas = [parts.schema, *(part.physical_schema for part in parts.get_fragments())]
    return dataset(
        folder, pa.unify_schemas(schemas, promote_options="permissive"), form, partitioning="hive"
    ).to_table()
