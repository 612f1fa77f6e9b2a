"""Continuing a trained Model S on the edges written since, at a cost in proportion to them."""

import copy

import numpy as np
import pyarrow as pa

from linkcast.embeddings import factors
from linkcast.embeddings.table import Embeddings
from linkcast.errors import TrainingError
from linkcast.graph import overlay
from linkcast.graph.changes import DeleteEdge
from linkcast.graph.snapshot import Graph, as_pairs
from linkcast.kernels.factors import MOST_FITTED
from linkcast.learning.model import Run, WeightModel
from linkcast.learning.weight_scale import Scale
from linkcast.terms import Kind
from linkcast.weights.calibration import levels_of
from linkcast.weights.edges import VALIDATION_SHARE
from linkcast.weights.examples import Examples, Memory
from linkcast.weights.fitting import calibrate, fit_network
from linkcast.weights.inputs import pair_inputs
from linkcast.weights.model_s import ModelS

FOLDS, MOST_EXAMPLES = 5, 20_000
PASSES, STEPS, RATE = 4, 150, 0.001


def continue_training(model: WeightModel, graph: Graph, new_pairs: np.ndarray, run: Run) -> WeightModel:
    """A new model that has also learned these edges of `graph`; `model` stays as it was.

    Their ends' factors are refitted, new nodes get embeddings, and the network trains on the new edges mixed with a
    sample of its old examples. Pairs that have no weight in `graph` are passed over.
    """
    if not isinstance(model, ModelS) or model.memory is None:
        raise TrainingError(f"{model.name} cannot be continued; only model-s and model-s-paper can. Train it afresh.")
    memory, trained_on, members = model.memory, model.calibration.scale, model.config.members
    rng = np.random.default_rng([run.seed, memory.edges_seen])  # a run of small updates must not all draw alike
    pairs, weights = _weighted(graph, as_pairs(new_pairs), rng)
    if not len(pairs):
        raise TrainingError(f"No edge with a weight has been written since {model.name} was trained.")
    scale = trained_on.widened(np.concatenate([memory.replay.weights, weights]))
    if (misfit := trained_on.misfit(scale)) is not None:
        raise TrainingError(
            f"{model.name} was trained on weights from {trained_on.lowest:g} to {trained_on.highest:g}, and its scale "
            f"cannot hold the new weight {misfit:g}. Train it afresh, without --incremental."
        )
    touched = np.unique(pairs)
    touched = touched[np.argsort(graph.keys(touched))]
    ids = dict(zip(touched.tolist(), (node.id for node in graph.nodes.get(touched)), strict=True))
    nearby = _nearby(graph, model.embeddings, touched)

    folds, inputs = np.array_split(pairs[:MOST_EXAMPLES], min(FOLDS, len(pairs))), []
    for done, fold in enumerate(folds):
        hidden = overlay.apply(graph, [DeleteEdge(ids[source], ids[target]) for source, target in fold.tolist()])
        refitted = _refit(hidden, nearby, touched, ids, scale, memory, run)
        inputs.append(pair_inputs(hidden, refitted, scale, fold, model.effects))
        run.progress("Reading new edges", done + 1, len(folds))
    count = sum(map(len, folds))
    holders = rng.integers(max(members, round(1 / VALIDATION_SHARE)), size=count)
    holders[holders >= members] = -1
    new = Examples(np.concatenate(inputs), weights[:count], holders, np.zeros(count, bool), graph.keys(pairs[:count]))
    examples = memory.replay.joined(new).sample(None, rng)
    if not np.isin(np.arange(members), examples.holders).all():
        raise TrainingError(f"Too few of the edges that {model.name} learned from are left. Train it afresh.")

    network = copy.deepcopy(model.network).requires_grad_(True)
    outputs, held = fit_network(network, examples, scale, PASSES, STEPS, RATE, run)
    levels = levels_of(np.concatenate([model.calibration.known.levels, examples.weights]), scale)
    calibration, metrics = calibrate(outputs, held, scale, levels, examples.weights)
    table = model.embeddings.updated(_refit(graph, nearby, touched, ids, scale, memory, run))
    memory = memory.after(new, len(pairs), rng)
    after = ModelS(model.name, model.kind, model.config, table, network, calibration, memory, model.effects)
    after.metrics = metrics
    return after


def _weighted(graph: Graph, pairs: np.ndarray, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """The distinct pairs that have a weight, shuffled in a way that does not depend on their order or numbering."""
    pairs = pairs[pairs.min(1) >= 0]
    if graph.kind is Kind.UNDIRECTED:
        pairs = np.take_along_axis(pairs, graph.keys(pairs).argsort(1), 1)
    pairs = rng.permutation(pairs[np.unique(graph.keys(pairs), axis=0, return_index=True)[1]])
    weights = graph.edges_between(pairs)[1]
    return pairs[~np.isnan(weights)], weights[~np.isnan(weights)]


def _nearby(graph: Graph, table: Embeddings, nodes: np.ndarray) -> Embeddings:
    """The rows that work on these nodes can read, so that no fold has to copy the whole table."""
    rows = np.unique(table.rows(graph.keys(np.concatenate([nodes, graph.sampled_neighbors(nodes, MOST_FITTED)]))))
    return table.take(rows[rows >= 0])


def _refit(
    graph: Graph, table: Embeddings, touched: np.ndarray, ids: dict[int, str], scale: Scale, memory: Memory, run: Run
) -> Embeddings:
    """A copy of the table, in which new nodes start from their neighbors' mean and the touched nodes' factors fit."""
    touched = touched[graph.degrees(touched) > 0]
    new = touched[table.rows(graph.keys(touched)) < 0]
    means = table.of_pairs(graph, np.column_stack([new, new]))[:, 0]
    parts = {name: means[:, columns] for name, columns in table.parts.items()}
    if factors.PART in parts:
        parts[factors.PART] = factors.initial_factors(len(new), run.seed)
    new_ids = pa.array([ids[node] for node in new.tolist()], pa.large_string())
    table = table.updated(Embeddings(new_ids, graph.is_target(new), parts))
    if factors.PART in parts:
        factors.fit_factors(graph, table, touched, scale, memory.ridge)
    return table
