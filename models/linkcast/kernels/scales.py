"""Labeling a subgraph, and merging its like-labeled neighbors into the next scale (Cai and Ji, AAAI 2020)."""

import numpy as np

from linkcast.kernels.jit import kernel, step
from linkcast.kernels.subgraphs import Subgraphs, Workspace, mark, write_rows

LABELS = 64  # higher ones are capped, so that serving never meets a label that the network has no room for


@step
def label_nodes(first: int, size: int, as_seal: bool, work: Workspace, out: Subgraphs) -> None:
    """1 for the ends, 0 for a node cut off from either, else 1 + min(dx, dy) + dx + dy or SEAL's double-radius label.

    As in SEAL, the distance to one end is measured without passing through the other.
    """
    queue = work.numbers[2]
    for end in range(2):
        distances = work.numbers[end]
        for number in range(size):
            distances[number] = -1
        distances[0] = distances[1] = 0
        queue[0], head, tail = end, 0, 1
        while head < tail < size - 1:  # a full queue holds all but the other end
            number = queue[head]
            head += 1
            for entry in range(np.uint32(out.offsets[first + number] + 1), np.uint32(out.offsets[first + number + 1])):
                other = np.uint32(out.columns[entry] - first)
                if distances[other] < 0:
                    distances[other], queue[tail] = distances[number] + 1, other
                    tail += 1
    for number in range(size):
        to_x, to_y = work.numbers[0, number], work.numbers[1, number]
        nearer, total = min(to_x, to_y), to_x + to_y
        beyond = total // 2 * (total // 2 + total % 2 - 1) if as_seal else total
        out.labels[first + number] = min(1 + nearer + beyond, LABELS - 1) if nearer >= 0 else 0


@step
def merge_nodes(first: int, size: int, whole_groups: bool, work: Workspace, out: Subgraphs) -> int:
    """Append the next scale after nodes first..first+size-1, and return its size. The ends are never merged.

    Adjacent nodes of equal label merge in pairs, greedily, or with `whole_groups` in connected groups of any size.
    """
    stop, members, parents = first + size, work.numbers[0], out.parents
    for node in range(first, stop):
        parents[node] = -1
    parent = stop
    for seed in range(first, stop):
        if parents[seed] >= 0:
            continue
        room = 1 if seed < first + 2 else size if whole_groups else 2
        parents[seed], members[0], head, tail = parent, seed, 0, 1
        for column in range(out.inputs.shape[1]):
            out.inputs[parent, column] = 0
        while head < tail:
            node = members[head]
            head += 1
            for column in range(out.inputs.shape[1]):
                out.inputs[parent, column] += out.inputs[node, column]
            for entry in range(np.uint32(out.offsets[node] + 1), np.uint32(out.offsets[node + 1])):
                other = np.uint32(out.columns[entry])
                if tail == room:
                    break
                if parents[other] < 0 and out.labels[other] == out.labels[seed]:
                    parents[other], members[tail] = parent, other
                    tail += 1
        parent += 1
    for node in range(first, stop):
        for entry in range(np.uint32(out.offsets[node] + 1), np.uint32(out.offsets[node + 1])):
            mark(work, parents[node] - stop, parents[np.uint32(out.columns[entry])] - stop)
    write_rows(work, parent - stop, stop, out)
    return parent - stop


@kernel
def merge_inputs(subgraphs: Subgraphs, scales: int, inputs: np.ndarray) -> None:
    """Give each merged node the sum of its members' inputs. Those of the first scale are filled, and the rest zero."""
    for at in range(len(subgraphs.starts) - 1):
        if (at + 1) % scales:
            for node in range(np.uint32(subgraphs.starts[at]), np.uint32(subgraphs.starts[at + 1])):
                for column in range(np.uint32(inputs.shape[1])):
                    inputs[np.uint32(subgraphs.parents[node]), column] += inputs[node, column]
