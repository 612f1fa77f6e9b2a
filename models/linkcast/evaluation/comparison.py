"""The result of comparing models, as figures and as text."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass
from functools import cached_property
from typing import Any

import numpy as np

from linkcast.evaluation.findings import ESTABLISHED, Findings
from linkcast.evaluation.outcome import Outcome
from linkcast.evaluation.plan import Plan
from linkcast.terms import Kind, Split, Task

_TITLES = {
    "auc": "AUC",
    "average_precision": "AP",
    "matched_auc": "AUC, degrees matched",
    "hits": "Hits@{k}",
    "mrr": "MRR",
    "mse": "MSE",
    "mae": "MAE",
    "spearman": "Rank correlation",
    "coverage": "Coverage",
    "recall": "Recall@{k}",
    "ndcg": "NDCG@{k}",
    "catalogue": "Catalogue shown",
}
_CAUSES = {
    "disliked": "with a low weight",
    "hidden_target": "to a hidden node",
    "unseen_source": "from a source with no link yet",
    "unseen_target": "to a target with no link yet",
    "not_sampled": "beyond the sample",
}


@dataclass(frozen=True)
class Comparison:
    plan: Plan  # settled
    graph: dict[str, Any]  # kind, nodes, edges
    held_out: dict[str, Any]  # edges; by time also `first`, `from` and `until`; for lists also `left_out`
    outcomes: dict[str, list[Outcome]]  # by label, one a split

    @cached_property
    def findings(self) -> Findings | None:
        return Findings(self.outcomes) if self.plan.question == Task.RECOMMEND else None

    def titles(self) -> dict[str, str]:
        """Each metric's heading, in column order."""
        return {name: _TITLES[name].format(k=self.plan.k) for name in next(iter(self.outcomes.values()))[0].metrics}

    def summary(self) -> dict[str, dict[str, dict[str, Any]]]:
        """By label and metric: `mean`, `spread`, `splits`, and for lists `low` and `high`. None where undefined."""
        summary = {
            label: {name: _summarize([outcome.metrics[name] for outcome in outcomes]) for name in self.titles()}
            for label, outcomes in self.outcomes.items()
        }
        if self.findings:
            for metric in ("ndcg", "recall"):
                for label, ends in self.findings.intervals(metric).items():
                    summary[label][metric] |= ends
        return summary

    def by_group(self) -> tuple[list[str], dict[str, list[str]]]:
        """The headings and, by label, the cells of a table of NDCG for new and established nodes."""
        groups = self.findings.groups() if self.findings else {}
        headings = [f"{name.replace('_', ' ').capitalize()} ({group['links']:,})" for name, group in groups.items()]
        return headings, {
            label: [format_figure(group["ndcg"][label]) for group in groups.values()] for label in self.outcomes
        }

    def group_caption(self) -> str:
        return (
            f"NDCG@{self.plan.k} by group (and its tested links). A new node had under {ESTABLISHED} links in training."
        )

    def verdict(self) -> str | None:
        return self.findings.verdict(self.plan.k) if self.findings else None

    def caption(self) -> str:
        held_out, edges = self.held_out, self.graph["edges"]
        share = f"{held_out['edges'] / edges:.0%} of {edges:,} edges"
        how = f"the latest {share}" if self.plan.split == Split.TIME else f"a random {share}"
        if held_out.get("from"):
            since = f", after training on those from {held_out['first'][:10]} on" if held_out["first"] else ""
            how += f", from {held_out['from'][:16].replace('T', ' ')} UTC to {held_out['until'][:10]}{since}"
        if self.findings:
            return self._list_caption(self.findings, how)
        runs = "One run" if self.plan.splits == 1 else f"Mean ± standard deviation of {self.plan.splits} runs, each"
        if self.plan.question != Task.LINK or self.plan.all_nodes:
            return f"{runs} tested on {how}."
        tested = np.mean([len(outcome.details["links"]) for outcome in next(iter(self.outcomes.values()))])
        return f"{runs} tested on {how}: on {tested:,.0f} of those whose ends both have a link in training."

    def as_json(self) -> dict[str, Any]:
        plan = asdict(self.plan) | {"cutoff": self.plan.cutoff and self.plan.cutoff.isoformat()}
        task = {"plan": plan, "held_out": self.held_out, "models": self.summary()}
        if findings := self.findings:
            tested = {"links": findings.link_count, "sources": findings.source_count}
            task |= {"tested": tested, "groups": findings.groups(), "verdict": self.verdict()}  # type: ignore[dict-item]
        return task

    def _list_caption(self, findings: Findings, how: str) -> str:
        timed = self.plan.split == Split.TIME
        runs = "" if self.plan.splits == 1 else f" in {self.plan.splits} runs"
        both_ways = ", each asked for from both ends" if not timed and self.graph["kind"] == Kind.UNDIRECTED else ""
        causes = [f"{count:,} {_CAUSES[cause]}" for cause, count in self.held_out["left_out"].items() if count]
        return (
            f"{'Replayed' if timed else 'Hid'} {how}{both_ways}. "
            f"Tested {findings.link_count:,} links of {findings.source_count:,} sources{runs}. "
            f"Left out: {', '.join(causes) or 'none'}. In brackets are 95% intervals."
        )


def _summarize(values: list[float]) -> dict[str, Any]:
    known = [value for value in values if not np.isnan(value)]
    return {
        "mean": float(np.mean(known)) if known else None,
        "spread": float(np.std(known, ddof=1)) if len(known) > 1 else None,
        "splits": [None if np.isnan(value) else value for value in values],
    }


def format_figure(figure: Mapping[str, Any]) -> str:
    """One cell of `Comparison.summary`, as text."""
    if figure["mean"] is None:
        return "-"
    if figure.get("low") is not None:
        return f"{figure['mean']:.4f} ({figure['low']:.3f}–{figure['high']:.3f})"
    return " ± ".join(_number(figure[name]) for name in ("mean", "spread") if figure.get(name) is not None)


def _number(value: float) -> str:
    size = abs(value)
    if 0 < size < 0.001 or size >= 1e12:
        return f"{value:.2e}"
    return f"{value:.4f}" if size < 100 else f"{value:,.0f}"
