"""The settings of mLink. `walks`, `mlink-paper` and `seal` are presets of them, in catalog.py."""

from dataclasses import dataclass

from linkcast.errors import InputError

MOST_NODES = 300  # around a pair: a batch has room for every link among them
_CHOICES = {
    "sample": ("mass", "hash"),
    "labels": ("mlink", "seal"),
    "merge": ("pairs", "groups"),
    "readout": ("ends", "sort"),
}


@dataclass(frozen=True)
class MLinkConfig:
    # The walks branch.
    walks: bool = True
    budgets: tuple[int, ...] = (2048, 768, 256, 128)  # entries that each step from an end may read
    widen: bool = True  # whether training raises the second budget on a dense graph
    # The subgraph branch.
    scales: tuple[int, ...] = (1, 2, 3)  # those that the network reads; none turns the branch off
    hops: int = 1
    nodes_per_hop: int = 12
    sample: str = "mass"  # which nodes of a hop are kept: those with most walk mass, or a draw by hash
    labels: str = "mlink"
    merge: str = "pairs"
    readout: str = "ends"  # "sort" is the paper's DGCNN, which sees labels alone
    width: int = 256  # of the layer in which the branches meet
    # Training.
    steps: int = 0  # 0: chosen from the number of edges
    batch: int = 256
    rate: float = 3e-3
    hard_negatives: float = 0.5  # the share of negatives drawn by short walks

    def __post_init__(self) -> None:
        ranges = {
            "hops": (1, 4),
            "nodes_per_hop": (1, MOST_NODES // max(self.hops, 1)),
            "width": (4, 4096),
            "steps": (0, 10**9),
            "batch": (8, 2048),
            "rate": (1e-6, 1),
            "hard_negatives": (0, 0.9),
        }
        for name, (least, most) in ranges.items():
            if not least <= getattr(self, name) <= most:
                raise InputError(f"The setting {name} must lie in {least}..{most}, not {getattr(self, name)}.")
        for name, choices in _CHOICES.items():
            if getattr(self, name) not in choices:
                raise InputError(f"The setting {name} is {' or '.join(choices)}, not {getattr(self, name)!r}.")
        if len(self.budgets) != 4 or not all(0 <= budget <= 16_000 for budget in self.budgets):
            raise InputError(f"The setting budgets takes four numbers in 0..16000, not {self.budgets}.")
        if not set(self.scales) <= {1, 2, 3} or not (self.scales or self.walks):
            raise InputError(f"The setting scales takes some of 1, 2 and 3 (or none, with walks), not {self.scales}.")
        if self.scales and not all(self.budgets[: self.hops]):
            raise InputError(f"With hops={self.hops}, the first {self.hops} budgets must be above 0.")
