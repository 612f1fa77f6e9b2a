"""A snapshot as a folder of memory-mapped files: it opens at once, and processes share its pages."""

import json
import mmap
from pathlib import Path

import numpy as np
import pyarrow as pa

from linkcast.graph.id_index import IdIndex
from linkcast.graph.nodes import Base, Nodes
from linkcast.graph.records import OPTIONAL_COLUMNS
from linkcast.graph.snapshot import Graph
from linkcast.graph.storage import Room
from linkcast.graph.timeline import Run, Timeline
from linkcast.kernels.adjacency import LATEST, Adjacency
from linkcast.terms import Kind

LAYOUT_VERSION = 2  # raise it with any change to these files or to `hash_ids`
_BY_SLOT = ("spans", "keys", "flags")
_BY_ENTRY = ("neighbors", "marks", "moments", *OPTIONAL_COLUMNS)
_ADJACENCY = ("pages", "removed", *_BY_SLOT, *_BY_ENTRY)


def save(graph: Graph, folder: Path) -> None:
    """Write into an empty folder. The caller makes that atomic, by renaming the folder afterwards."""
    if len(graph.touched):
        graph = graph.folded()
    index, (slots, entries) = graph.nodes.base.index, graph.room.packed
    used = dict.fromkeys((*_BY_SLOT, "dismissal_spans"), slots) | dict.fromkeys(_BY_ENTRY, entries)
    arrays = {name: getattr(graph.adjacency, name) for name in _ADJACENCY} | {
        "dismissal_spans": graph.dismissal_spans,
        "timeline_moments": graph.timeline.base.moments,
        "timeline_pairs": graph.timeline.base.pairs,
        "sorted_keys": index.sorted_keys,
        "order": index.order,
        "popular": graph.popular,
    }
    for name, array in arrays.items():
        with (folder / f"{name}.npy").open("wb") as file:
            np.lib.format.write_array_header_1_0(file, np.lib.format.header_data_from_array_1_0(array))
            end = file.tell() + array.nbytes
            array[: used.get(name)].tofile(file)
            file.truncate(end)  # the spare room is a hole, which takes no disk
    with pa.ipc.new_file(folder / "nodes.arrow", graph.nodes.base.table.schema) as writer:
        writer.write_batch(graph.nodes.base.table)
    facts = {
        "kind": graph.kind,
        "counts": [graph.node_count, graph.edge_count],
        "room": [slots, entries],
        "types": graph.type_names,
    }
    (folder / "graph.json").write_text(json.dumps(facts), encoding="utf-8")


def page_in(graph: Graph) -> None:
    """Touch each page that answers read. On a large graph a list would otherwise wait for a thousand faults."""
    slots, entries = graph.room.packed
    unread = {"since"} if len(graph.timeline) else {"since", "moments"}
    arrays = [getattr(graph.adjacency, name)[:slots] for name in _BY_SLOT]
    arrays += [getattr(graph.adjacency, name)[:entries] for name in _BY_ENTRY if name not in unread]
    index = graph.nodes.base.index
    for array in (*arrays, index.sorted_keys, index.order, *index.texts.buffers):
        array.reshape(-1).view(np.uint8)[:: mmap.PAGESIZE].sum()


def load(folder: Path) -> Graph:
    """Map a saved snapshot copy-on-write: later changes stay in this process, and the files stay as they are."""
    facts = json.loads((folder / "graph.json").read_text(encoding="utf-8"))

    def array(name: str) -> np.ndarray:
        return np.asarray(np.load(folder / f"{name}.npy", mmap_mode="c"))

    kind, (node_count, edge_count) = Kind(facts["kind"]), facts["counts"]
    base = pa.ipc.open_file(pa.memory_map(str(folder / "nodes.arrow"))).get_batch(0)
    return Graph(
        kind,
        Nodes(Base(base, IdIndex(base["id"], array("sorted_keys"), array("order"))), len(base)),
        Adjacency(**{name: array(name) for name in _ADJACENCY}, now=LATEST, directed=kind is Kind.DIRECTED),
        array("dismissal_spans"),
        Timeline(Run(array("timeline_moments"), array("timeline_pairs"))),
        Room(*facts["room"]),
        node_count,
        edge_count,
        tuple(facts["types"]),
        array("popular"),
    )
