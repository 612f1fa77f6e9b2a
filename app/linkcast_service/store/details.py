"""A node's details as the database holds them, and the limits on them."""

from collections.abc import Iterable, Sequence

import numpy as np
import orjson
import pyarrow as pa
import pyarrow.compute as pc

from linkcast.errors import InputError
from linkcast.files.table import quote
from linkcast.graph.edge_list import NODE_DETAILS, NODE_SCHEMA, EdgeList, node_table
from linkcast.terms import LONGEST_VECTOR, MOST_CATEGORIES

NAMES = NODE_DETAILS
NUMBER = np.dtype("<f4")  # of a vector


def dump_categories(categories: Sequence[str] | None) -> str | None:
    return orjson.dumps(categories).decode() if categories else None


def dump_vector(vector: Sequence[float] | None) -> bytes | None:
    return None if vector is None else np.array(vector, NUMBER).tobytes()


def load_vector(data: bytes | None) -> tuple[float, ...] | None:
    return None if data is None else tuple(np.frombuffer(data, NUMBER).tolist())


def to_rows(nodes: pa.Table) -> pa.Table:
    """From NODE_SCHEMA to the columns of the `nodes` table, less the key."""
    categories = pa.nulls(len(nodes), pa.string())
    if nodes["categories"].null_count < len(nodes):
        categories = pa.array(map(dump_categories, nodes["categories"].to_pylist()), pa.string())
    vectors = nodes["vector"].combine_chunks()
    offsets, numbers = vectors.offsets.to_numpy(), vectors.values.to_numpy(zero_copy_only=False)
    buffers = [None, pa.py_buffer(offsets * NUMBER.itemsize), pa.py_buffer(numbers.astype(NUMBER, copy=False))]
    data = pc.if_else(vectors.is_valid(), pa.Array.from_buffers(pa.large_binary(), len(nodes), buffers), None)
    stored = {"categories": categories, "hidden": nodes["hidden"].fill_null(False), "vector": data}
    return pa.table({name: nodes[name] for name in ("id", "is_target", "label")} | stored)


def from_rows(
    ids: Sequence[str],
    is_target: Sequence[bool],
    labels: Sequence[str | None],
    categories: Sequence[str | None],
    hidden: Sequence[bool],
    vectors: Sequence[bytes | None],
) -> pa.Table:
    texts = pa.array(categories, pa.string()).dictionary_encode()
    lists = pa.array(map(orjson.loads, texts.dictionary.to_pylist()), NODE_SCHEMA.field("categories").type)
    data = pa.array(vectors, pa.large_binary())
    offsets = np.append(0, pc.binary_length(data).fill_null(0).to_numpy().cumsum()) // NUMBER.itemsize
    numbers = np.frombuffer(b"".join(filter(None, vectors)), NUMBER)
    return node_table(
        list(ids),
        np.array(is_target, bool),
        label=list(labels),
        categories=lists.take(texts.indices),
        hidden=np.array(hidden, bool),
        vector=pa.LargeListArray.from_arrays(offsets, numbers, mask=data.is_null()),
    )


def check_file(edges: EdgeList, longest_text: int) -> None:
    _check_texts(edges, longest_text)
    _check_lists(edges.nodes)


def _check_texts(edges: EdgeList, longest_text: int) -> None:
    nodes = edges.nodes
    for what, texts in (
        ("id", nodes["id"]),
        ("label", nodes["label"]),
        ("category", pc.list_flatten(nodes["categories"])),
        ("type", pa.array(edges.type_names, pa.string())),
    ):
        too_long = pc.greater(pc.utf8_length(texts), longest_text)
        for faulty, fault in (
            (pc.match_substring(texts, "\0"), "holds a NUL character, which a database cannot store"),
            (too_long, f"is over {longest_text:,} characters (LINKCAST_MAX_ID_LENGTH)"),
        ):
            if len(found := texts.filter(faulty)):
                raise InputError(f"The {what} {quote(found[0].as_py())} {fault}. Nothing was imported.")


def _check_lists(nodes: pa.Table) -> None:
    vectors = nodes["vector"].combine_chunks()
    lengths = pc.list_value_length(vectors).fill_null(1).to_numpy()
    categories = pc.list_value_length(nodes["categories"]).fill_null(0).to_numpy()
    unusable = np.flatnonzero(~np.isfinite(vectors.flatten().to_numpy(zero_copy_only=False)))
    ends = pc.list_value_length(vectors).fill_null(0).to_numpy().cumsum()
    for rows, fault in (
        (np.flatnonzero(categories > MOST_CATEGORIES), f"has more than {MOST_CATEGORIES:,} categories"),
        (
            np.flatnonzero((lengths < 1) | (lengths > LONGEST_VECTOR)),
            f"needs a vector of 1 to {LONGEST_VECTOR:,} numbers",
        ),
        (ends.searchsorted(unusable[:1], "right"), "has a vector with a missing or infinite number"),
    ):
        if len(rows):
            raise InputError(f"The node {quote(nodes['id'][rows[0]].as_py())} {fault}. Nothing was imported.")


def check_one_length(lengths: Iterable[int]) -> None:
    """Of the vectors that one side would have."""
    if len(found := sorted(set(lengths))) > 1:
        raise InputError(
            f"The vectors of a side must have one length, and this would mix {found[0]:,} with {found[-1]:,}. "
            "To change the length, replace them all in one import."
        )
