"""What the lists of a comparison show: intervals, figures for new and established nodes, and a verdict."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from linkcast.evaluation.intervals import interval, is_clearly_above, resampled
from linkcast.evaluation.listers import POPULAR
from linkcast.evaluation.outcome import Outcome

TRENDING = "trending"
ESTABLISHED = 5  # links in training
FEWEST_LINKS, FEWEST_SOURCES = 100, 20  # for a verdict
FEWEST_IN_GROUP = 20


class Findings:
    """The runs are pooled, so a source that several of them test is drawn with all of its links."""

    def __init__(self, outcomes: Mapping[str, Sequence[Outcome]]) -> None:
        self._runs = len(next(iter(outcomes.values())))
        self.details = {
            label: {name: np.concatenate([run.details[name] for run in runs]) for name in runs[0].details}
            for label, runs in outcomes.items()
        }
        self.links = next(iter(self.details.values()))  # what is the same for every method
        self.link_count, self.source_count = len(self.links["sources"]), len(np.unique(self.links["sources"]))

    def figures(self, metric: str, cases: np.ndarray | slice = slice(None)) -> dict[str, float]:
        shares = self.links["shares"][cases].sum()
        return {label: float(own[metric][cases].sum() / shares) for label, own in self.details.items()}

    def intervals(self, metric: str, cases: np.ndarray | slice = slice(None)) -> dict[str, dict[str, float | None]]:
        """By label, `low` and `high`."""
        if len(np.unique(self.links["sources"][cases])) < 2:
            return {label: {"low": None, "high": None} for label in self.details}
        draws = self._draws(metric, cases)
        return {label: dict(zip(("low", "high"), interval(own), strict=True)) for label, own in draws.items()}

    def groups(self) -> dict[str, dict[str, Any]]:
        """Each group's number of links, and by label its NDCG."""
        groups = {}
        for end, degrees in (("sources", self.links["degrees"]), ("targets", self.links["target_degrees"])):
            for age, cases in (("new", degrees < ESTABLISHED), ("established", degrees >= ESTABLISHED)):
                ndcg: dict[str, Any] = {label: dict.fromkeys(("mean", "low", "high")) for label in self.details}
                if cases.sum() >= FEWEST_IN_GROUP:
                    means, ends = self.figures("ndcg", cases), self.intervals("ndcg", cases)
                    ndcg = {label: {"mean": means[label], **ends[label]} for label in means}
                groups[f"{age}_{end}"] = {"links": int(cases.sum()), "ndcg": ndcg}
        return groups

    def verdict(self, k: int) -> str:
        """On the first method, by NDCG. "Clearly" is a gap whose interval does not hold 0."""
        links = self.link_count // self._runs
        if links < FEWEST_LINKS or self.source_count < FEWEST_SOURCES:
            return (
                f"There is too little data to tell: a verdict needs {FEWEST_LINKS} tested links from "
                f"{FEWEST_SOURCES} sources, and there are {links:,} from {self.source_count:,}."
            )
        ndcg, draws = self.figures("ndcg"), self._draws("ndcg", slice(None))
        lead, *rivals = ndcg
        best = max(rivals, key=ndcg.__getitem__)

        def beside(rival: str) -> str:
            return f"NDCG@{k} {ndcg[lead]:.3g} against {ndcg[rival]:.3g}"

        simple = [rival for rival in (TRENDING, POPULAR) if rival != lead]
        if unbeaten := [rival for rival in simple if not is_clearly_above(draws[lead], draws[rival])]:
            return f"{lead} is no better than {unbeaten[0]} here, as far as these links show ({beside(unbeaten[0])})."
        if is_clearly_above(draws[lead], draws[best]):
            return f"{lead} is clearly better than every rival here, of which the best is {best} ({beside(best)})."
        standing = "clearly worse than" if is_clearly_above(draws[best], draws[lead]) else "not clearly apart from"
        return f"{lead} is better than {simple[0]} here, but {standing} {best} ({beside(best)})."

    def _draws(self, metric: str, cases: np.ndarray | slice) -> dict[str, np.ndarray]:
        credits = [own[metric][cases] for own in self.details.values()]
        draws = resampled(credits, self.links["shares"][cases], self.links["sources"][cases])
        return dict(zip(self.details, draws, strict=True))
