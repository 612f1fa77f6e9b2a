"""Graphs that are imported and trained once, and then shared by every table. No table writes to one."""

import json
import re
import shutil
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path

import numpy as np

from harness.deployment import LINKCAST, Deployment, Usage
from harness.workloads import shop_categories, shop_edges, times_of
from linkcast.errors import InputError
from linkcast.graph.snapshot import Graph
from linkcast.predictor import Predictor
from linkcast.terminal import say
from linkcast.terms import Kind, Side, Task, target_side


class Home:
    """`given` is a number of edges to make up, KIND:FILE[:NODES], or a home that is used as it stands."""

    def __init__(self, given: str, root: Path, training: Sequence[str], beside: Path | None) -> None:
        self.rng, self.beside = np.random.default_rng(0), beside
        self._root = root
        self._importing: list[object] = []  # the arguments of `import`: three for the edges, then the nodes'
        self.setup: dict[str, Usage] = {}  # by command
        kind, *files = given.split(":")
        if given.isdecimal():
            self.name = f"{int(given):,} edges"
            self._importing = self._make_up(int(given))
        elif kind in list(Kind) and len(files) in (1, 2):
            self.name = Path(files[0]).name.partition(".")[0]
            self._importing = _import_arguments(Kind(kind), *map(Path, files))
        elif Path(given).is_dir():
            self.name = Path(given).resolve().name
        else:
            raise InputError(f"{given} is no number of edges, no KIND:FILE[:NODES], and no folder.")
        if self.is_own:
            self.deployment, self.setup = self._prepare(training, self._importing, ["--activate", *training])
        else:
            self.deployment = Deployment(self._folder(), Path(given))

    @property
    def is_own(self) -> bool:
        """Whether it was made from files, from which its variants can be made too."""
        return bool(self._importing)

    def untimed(self) -> Deployment:
        """The same graph with no times, and no models."""
        return self._prepare(["untimed"], [*self._importing, "--time", "none"], None)[0]

    def of_command(self, command: Path) -> Deployment:
        """The same edges with a barely trained link model, for a linkcast that may be too old to open this home."""
        if not self.is_own:
            raise InputError(f"{command} needs a graph's files, and {self.name} is a home.")
        return self._prepare([str(command)], self._importing[:3], ["--model=mlink", "--set=steps=5"], command)[0]

    @cached_property
    def predictor(self) -> Predictor:
        return predictor_of(self.deployment)

    @property
    def graph(self) -> Graph:
        return self.predictor.graph

    @property
    def side(self) -> Side:
        """Of the nodes that are listed."""
        return target_side(self.graph.kind)

    @cached_property
    def sources(self) -> np.ndarray:
        """The nodes that link to some other."""
        return np.flatnonzero(self.graph.is_on(Side.SOURCE) & (self.graph.out_degrees() > 0))

    @cached_property
    def targets(self) -> np.ndarray:
        return np.flatnonzero(self.graph.is_on(self.side))

    @cached_property
    def hub(self) -> int:
        """The target with most links."""
        return int(self.targets[self.graph.degrees(self.targets).argmax()])

    @property
    def others(self) -> np.ndarray:
        """The sources but the hub."""
        return self.sources[self.sources != self.hub]

    def ids(self, nodes: np.ndarray) -> np.ndarray:
        """In the shape of `nodes`."""
        return self.graph.nodes.table()["id"].take(nodes.ravel()).to_numpy().reshape(nodes.shape)

    def draw(self, nodes: np.ndarray, count: int) -> np.ndarray:
        """With no node twice, where there are enough."""
        return self.rng.choice(nodes, count, replace=count > len(nodes))

    def draw_linked(self, count: int) -> np.ndarray:
        """Nodes that sources are linked with, so that popular ones come more often, as they do in requests."""
        return self.graph.random_neighbors(self.draw(self.sources, count), self.rng)

    def draw_unlinked(self, count: int) -> np.ndarray:
        """Distinct pairs that are no links."""
        pairs = np.column_stack([self.draw(self.sources, 2 * count), self.draw(self.targets, 2 * count)])
        if self.graph.kind is Kind.UNDIRECTED:
            pairs.sort()
        pairs = np.unique(pairs[(pairs[:, 0] != pairs[:, 1]) & ~self.graph.edges_between(pairs)[0]], axis=0)
        return self.rng.choice(pairs, count, replace=False)

    def _make_up(self, count: int) -> list[object]:
        files = Deployment(self._folder("files"))
        edges, nodes = files.folder / "edges.csv", files.folder / "nodes.csv"
        if not nodes.exists():
            rng = np.random.default_rng(0)
            pairs = shop_edges(count, rng)
            files.write(edges.name, pairs, time=times_of(len(pairs)))
            categories = shop_categories(pairs[:, 1].max() + 1, rng)
            files.write("partial.csv", id=np.arange(len(categories)), categories=categories).rename(nodes)
        return _import_arguments(Kind.BIPARTITE, edges, nodes)

    def _prepare(
        self, variant: Sequence[str], importing: list[object], training: list[str] | None, command: Path = LINKCAST
    ) -> tuple[Deployment, dict[str, Usage]]:
        deployment = Deployment(self._folder(*variant), command=command)
        record = deployment.folder / "usage.json"
        if record.exists():
            say(f"Reusing {deployment.home}.")
        else:
            say(f"Making {deployment.home}.")
            shutil.rmtree(deployment.home, ignore_errors=True)  # what an interrupted run left
            usage = {"import": deployment.run("import", *importing)}
            if training is not None:
                usage["train"] = deployment.run("train", *training)
            record.write_text(json.dumps(usage))
        return deployment, {name: Usage(*usage) for name, usage in json.loads(record.read_text()).items()}

    def _folder(self, *variant: str) -> Path:
        folder = self._root / "-".join(re.findall(r"\w+", " ".join([self.name.replace(",", ""), *variant])))
        folder.mkdir(parents=True, exist_ok=True)
        return folder


def _import_arguments(kind: Kind, edges: Path, nodes: Path | None = None) -> list[object]:
    arguments: list[object] = [edges, "--kind", kind]
    if nodes:
        arguments += ["--nodes", nodes]
    if nodes and kind is Kind.BIPARTITE:
        arguments += ["--nodes-side", Side.TARGET]
    return arguments


def predictor_of(deployment: Deployment) -> Predictor:
    """With the models that its server would use."""
    with deployment.store() as store:
        defaults = filter(None, map(store.registry.default, Task))
        predictor = Predictor(store.snapshot().graph, *(loaded.model for loaded in defaults))
    predictor.prepare()
    return predictor
