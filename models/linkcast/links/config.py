"""The settings of mLink. `walks`, `mlink-paper` and `seal` are presets of them, in catalog.py."""

from dataclasses import dataclass

from linkcast.errors import InputError
from linkcast.kernels.subgraphs import MOST_NODES
from linkcast.learning.settings import Config, setting

BLOCKS = ("time", "weights", "features")


@dataclass(frozen=True)
class MLinkConfig(Config):
    # The walks branch.
    walks: bool = True
    budgets: tuple[int, ...] = setting((2048, 768, 256, 128), within=(0, 16_000))  # entries read by each step
    widen: bool = True  # whether training suits the budgets to a dense or an ordered graph
    # What both branches read beside the walks. Training turns off those of which the graph says nothing.
    time: bool = setting(True, formerly=False)
    weights: bool = setting(True, formerly=False)
    features: bool = setting(True, formerly=False)
    # The subgraph branch.
    scales: tuple[int, ...] = setting((1, 2, 3), choices=(1, 2, 3))  # none turns the branch off
    hops: int = setting(1, within=(1, 4))
    nodes_per_hop: int = setting(12, within=(1, MOST_NODES))
    sample: str = setting("mass", choices=("mass", "hash"))  # a hop keeps those with most walk mass, or a draw by hash
    labels: str = setting("mlink", choices=("mlink", "seal"))
    merge: str = setting("pairs", choices=("pairs", "groups"))
    readout: str = setting("ends", choices=("ends", "sort"))  # "sort" is the paper's DGCNN, which sees labels alone
    width: int = setting(256, within=(4, 4096))  # of the layer in which the branches meet
    # Training.
    steps: int = setting(0, within=(0, 10**9))  # 0: chosen from the number of edges
    batch: int = setting(256, within=(8, 2048))
    rate: float = setting(3e-3, within=(1e-6, 1))
    hard_negatives: float = setting(0.5, within=(0, 0.9))  # the share of negatives drawn by short walks

    @property
    def blocks(self) -> list[str]:
        return [block for block in BLOCKS if getattr(self, block)]

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.hops * self.nodes_per_hop > MOST_NODES:
            raise InputError(f"With hops={self.hops}, nodes_per_hop must be at most {MOST_NODES // self.hops}.")
        if len(self.budgets) != 4:
            raise InputError(f"The setting budgets takes four numbers, not {self.budgets}.")
        if not (self.scales or self.walks):
            raise InputError("Without walks, the setting scales needs some of 1, 2 and 3.")
        if self.scales and not all(self.budgets[: self.hops]):
            raise InputError(f"With hops={self.hops}, the first {self.hops} budgets must be above 0.")


STRUCTURE_ALONE = MLinkConfig(time=False, weights=False, features=False)
