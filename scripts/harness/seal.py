"""SEAL (Zhang and Chen, 2018) as it is usually built on PyTorch Geometric: a `Data` a pair, extracted with SciPy."""

import time

import numpy as np
import torch
from scipy import sparse
from scipy.sparse.csgraph import dijkstra
from torch import Tensor, nn
from torch_geometric.data import Batch, Data
from torch_geometric.nn import GCNConv, SortAggregation
from torch_geometric.utils import from_scipy_sparse_matrix

HOPS, NODES_PER_HOP, BATCH, LABELS = 2, 100, 32, 500


class DGCNN(nn.Module):
    def __init__(self, kept: int) -> None:
        super().__init__()
        self.embedding, self.pool = nn.Embedding(LABELS, 32), SortAggregation(kept)
        self.layers = nn.ModuleList([GCNConv(32, 32), GCNConv(32, 32), GCNConv(32, 32), GCNConv(32, 1)])
        self.convolutions = nn.Sequential(
            nn.Conv1d(1, 16, 97, stride=97), nn.ReLU(), nn.MaxPool1d(2), nn.Conv1d(16, 32, 5), nn.ReLU()
        )
        self.classifier = nn.Sequential(nn.Linear(32 * (kept // 2 - 4), 128), nn.ReLU(), nn.Linear(128, 1))

    def forward(self, batch: Batch) -> Tensor:
        state, states = self.embedding(batch.z), []
        for layer in self.layers:
            states.append(state := torch.tanh(layer(state, batch.edge_index)))
        return self.classifier(self.convolutions(self.pool(torch.cat(states, 1), batch.batch).unsqueeze(1)).flatten(1))


class Seal:
    """For timing on one core. Its weights are random, which changes no cost."""

    def __init__(self, matrix: sparse.csr_matrix, sample: np.ndarray) -> None:
        torch.set_num_threads(1)
        self.matrix, self.rng = matrix, np.random.default_rng(0)
        sizes = [self._enclose(*pair).num_nodes for pair in sample[:BATCH].tolist()]
        self.network = DGCNN(max(10, int(np.quantile(sizes, 0.6))))
        self.score_seconds(sample[:BATCH])

    def score_seconds(self, pairs: np.ndarray) -> float:
        start = time.perf_counter()
        with torch.inference_mode():
            for at in range(0, len(pairs), BATCH):
                self.network(Batch.from_data_list([self._enclose(*pair) for pair in pairs[at : at + BATCH].tolist()]))
        return time.perf_counter() - start

    def training_seconds(self, pairs: np.ndarray, epochs: int) -> float:
        """The subgraphs are extracted once and kept, and one epoch is timed for all."""
        start = time.perf_counter()
        subgraphs = [self._enclose(*pair) for pair in pairs.tolist()]
        extracted, optimizer = time.perf_counter(), torch.optim.Adam(self.network.parameters(), 1e-4)
        for at in range(0, len(pairs), BATCH):
            optimizer.zero_grad()
            logits = self.network(Batch.from_data_list(subgraphs[at : at + BATCH]))
            nn.functional.binary_cross_entropy_with_logits(logits, torch.rand_like(logits).round()).backward()
            optimizer.step()
        return extracted - start + epochs * (time.perf_counter() - extracted)

    def _enclose(self, x: int, y: int) -> Data:
        hops = [np.array([x, y])]
        for _ in range(HOPS):
            found = np.setdiff1d(self.matrix[hops[-1]].indices, np.concatenate(hops))
            hops.append(self.rng.choice(found, min(len(found), NODES_PER_HOP), replace=False))
        nodes = np.concatenate(hops)
        subgraph = self.matrix[nodes][:, nodes]
        subgraph.data[: subgraph.indptr[2]] *= subgraph.indices[: subgraph.indptr[2]] > 1  # the pair's own edge
        subgraph.eliminate_zeros()
        near, far = np.sort(dijkstra(subgraph, indices=[0, 1], unweighted=True), axis=0)
        half, odd = np.divmod(np.where(np.isfinite(far), near + far, 0), 2)
        labels = np.where(np.isfinite(far), 1 + near + half * (half + odd - 1), 0)
        labels[:2] = 1
        edge_index = from_scipy_sparse_matrix(subgraph)[0]
        return Data(z=torch.from_numpy(labels.clip(max=LABELS - 1)).long(), edge_index=edge_index, num_nodes=len(nodes))
