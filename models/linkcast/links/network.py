"""The mLink network: a branch for the pair's own inputs and one for its subgraphs, which meet before the classifier."""

from torch import Tensor, nn
from torch.nn import functional

from linkcast.kernels.subgraphs import input_count
from linkcast.kernels.walks import feature_count
from linkcast.learning.squash import Squash
from linkcast.links.blocks import widths
from linkcast.links.branches import EndsBranch, SortBranch
from linkcast.links.config import MLinkConfig
from linkcast.links.inputs import LinkInputs
from linkcast.links.layers import Batch
from linkcast.terms import Kind

DROPOUT = 0.2


class Network(nn.Module):
    """Gives the log odds that each pair is a link rather than a random unlinked pair. `kept` is for sort pooling."""

    def __init__(self, config: MLinkConfig, kind: Kind, kept: int) -> None:
        super().__init__()
        directed, width = kind is Kind.DIRECTED, config.width
        self.kept, self.scales = kept, sorted({scale - 1 for scale in config.scales})
        added = [widths(block, kind) for block in config.blocks]
        self.first_column = 0 if config.walks else feature_count(directed)
        columns = feature_count(directed) + sum(of_pair for of_pair, _ in added) - self.first_column
        node_inputs = input_count(directed) + sum(of_node for _, of_node in added)
        self.squash = Squash(columns) if columns else None
        self.walks = nn.Linear(columns, width) if columns else None
        self.branch: EndsBranch | SortBranch | None = None
        if config.scales:
            self.branch = SortBranch(directed, kept) if config.readout == "sort" else EndsBranch(node_inputs)
            self.subgraphs = nn.Linear(self.branch.width, width)
        if config.readout == "sort":
            self.classifier = nn.Sequential(nn.Linear(width, 1))
        else:
            self.classifier = nn.Sequential(nn.Linear(width, width // 4), nn.SiLU(), nn.Linear(width // 4, 1))

    def fit_scaling(self, sample: LinkInputs) -> None:
        if self.squash:
            self.squash.fit(sample.features[:, self.first_column :])
        if isinstance(self.branch, EndsBranch):
            self.branch.squash.fit(sample.subgraphs.inputs)

    def forward(self, batch: Batch) -> Tensor:
        parts = []
        if self.walks and self.squash:
            parts.append(self.walks(self.squash(batch.features[:, self.first_column :])))
        if self.branch:  # the same parameters read every scale, and the scales are averaged
            scales = self.branch(batch).view(-1, self.scales[-1] + 1, self.branch.width)
            read = scales if len(self.scales) == scales.shape[1] else scales[:, self.scales]
            parts.append(self.subgraphs(read.mean(1)))
        hidden = functional.silu(sum(parts[1:], parts[0]))
        return self.classifier(functional.dropout(hidden, DROPOUT) if self.training else hidden)[:, 0]
