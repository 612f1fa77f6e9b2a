"""The cheap order in which recommendation candidates are found."""

import numpy as np

from linkcast.kernels.adjacency import BOTH, Adjacency
from linkcast.kernels.jit import kernel
from linkcast.kernels.profiles import ROOT, Profile, advance, begin, reached

STEPS, BUDGET, DAMPING = 4, 12_000, 0.5


@kernel
def rooted_pagerank(graph: Adjacency, root: int, profile: Profile, mass: np.ndarray) -> int:
    """Walk from `root` along links in either direction, and fill `mass` by place. Returns the end of the places."""
    begin(graph, profile, root, np.int64(-1))
    for level in range(1, STEPS + 1):
        advance(graph, profile, np.int64(BUDGET if level < STEPS else BUDGET // 2), np.int64(BOTH), np.bool_(True))
        profile.mass[level, ROOT] = 0
    for place in range(reached(profile)):
        total = np.float32(0)
        for level in range(STEPS, 0, -1):
            total = total * np.float32(DAMPING) + profile.mass[level, place]
        mass[place] = total
    return reached(profile)
