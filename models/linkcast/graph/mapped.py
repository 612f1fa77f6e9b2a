"""A snapshot as a folder of memory-mapped files: it opens at once, and processes share its pages."""

import json
from pathlib import Path

import numpy as np
import pyarrow as pa

from linkcast.graph.id_index import IdIndex
from linkcast.graph.nodes import CategoryIndex, Nodes
from linkcast.graph.overlay import fold
from linkcast.graph.snapshot import Graph
from linkcast.graph.storage import Room
from linkcast.kernels.adjacency import Adjacency
from linkcast.terms import Kind

LAYOUT_VERSION = 1  # raise it with any change to these files or to `hash_ids`


def save(graph: Graph, folder: Path) -> None:
    """Write into an empty folder. The caller makes that atomic, by renaming the folder afterwards."""
    if len(graph.touched):
        graph = fold(graph)
    index, (slots, entries) = graph.nodes.index, graph.room.packed
    used = dict.fromkeys(("spans", "keys", "flags"), slots) | dict.fromkeys(
        ("neighbors", "directions", "weights"), entries
    )
    arrays = graph.adjacency._asdict() | {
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
    with pa.ipc.new_file(folder / "nodes.arrow", graph.nodes.base.schema) as writer:
        writer.write_batch(graph.nodes.base)
    counts = {"kind": graph.kind, "nodes": graph.node_count, "edges": graph.edge_count, "room": [slots, entries]}
    (folder / "graph.json").write_text(json.dumps(counts), encoding="utf-8")


def load(folder: Path) -> Graph:
    """Map a saved snapshot copy-on-write: later changes stay in this process, and the files stay as they are."""
    counts = json.loads((folder / "graph.json").read_text(encoding="utf-8"))

    def array(name: str) -> np.ndarray:
        return np.asarray(np.load(folder / f"{name}.npy", mmap_mode="c"))

    base = pa.ipc.open_file(pa.memory_map(str(folder / "nodes.arrow"))).get_batch(0)
    nodes = Nodes(base, IdIndex(base["id"], array("sorted_keys"), array("order")), CategoryIndex(base), len(base))
    arrays, room = Adjacency(*map(array, Adjacency._fields)), Room(*counts["room"])
    return Graph(Kind(counts["kind"]), nodes, arrays, room, counts["nodes"], counts["edges"], array("popular"))
