"""The settings of `next`."""

from dataclasses import dataclass

from linkcast.learning.settings import Config, setting


@dataclass(frozen=True)
class NextConfig(Config):
    # The blocks of inputs. Training turns off those of which the graph says nothing, so a checkpoint lists its own.
    time: bool = True
    weights: bool = True
    types: bool = True
    terms: bool = True  # categories, and the words of labels
    vectors: bool = True  # the nodes' own
    learned: bool = True  # item vectors, trained on the order of each source's links
    # The network and its training.
    width: int = setting(96, within=(8, 1024))
    members: int = setting(2, within=(1, 8))  # networks trained apart, each on a core, and averaged
    examples: int = setting(40_000, within=(20, 2_000_000))
    steps: int = setting(0, within=(0, 10**7))  # 0: chosen from the number of examples
    rate: float = setting(6e-3, within=(1e-6, 1))
