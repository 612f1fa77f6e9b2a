"""A client that writes without pause, and knows what the database must hold afterwards."""

import itertools
import random
from typing import Any, NamedTuple

import httpx

Stored = dict[str, dict[str, float]]  # the weight of each edge, by source and target


class Write(NamedTuple):
    method: str
    path: str
    source: str
    edges: list[dict[str, Any]]
    outcome: dict[str, float]  # all the source's edges afterwards
    key: str


class Ledger:
    """No write hides the loss of an earlier one: each makes new edges, adds to counts, or deletes checked edges."""

    def __init__(self, name: str, targets: list[str], seed: int) -> None:
        self._name, self._targets, self._rng = name, targets, random.Random(seed)
        self._numbers = itertools.count(1)
        self._checked: list[str] = []  # sources whose edges have been seen in the database
        self._counter = f"{name}-counts"
        self.expected: Stored = {self._counter: {}}
        self.unanswered: Write | None = None
        self.revisions: list[int] = []  # of the acknowledged writes

    def write(self, client: httpx.Client) -> None:
        """A write that failed is sent again first, as it was."""
        write = self.unanswered = self.unanswered or self._draw()
        headers = {"Idempotency-Key": write.key}
        reply = client.request(write.method, write.path, json={"edges": write.edges}, headers=headers)
        self.revisions.append(reply.raise_for_status().json()["revision"])
        self.expected[write.source], self.unanswered = write.outcome, None

    def wrong_sources(self, stored: Stored) -> list[str]:
        """The write that got no answer may be there whole, or not at all."""
        doubt = {self.unanswered.source: self.unanswered.outcome} if self.unanswered else {}
        sources = {*self.expected, *(source for source in stored if source.startswith(f"{self._name}-"))}
        self._checked = [source for source, edges in self.expected.items() if edges and source != self._counter]
        return [
            source
            for source in sources
            if stored.get(source, {}) not in (self.expected.get(source, {}), doubt.get(source))
        ]

    def _draw(self) -> Write:
        number, draw = next(self._numbers), self._rng.random()
        key = f"{self._name}-{number}"
        if draw < 0.35:
            method, path, source, targets = "PUT", "/v1/edges", key, self._rng.sample(self._targets, 3)
            fields = {"weight": number, "time": f"2020-01-01T00:00:{number % 60:02}Z", "types": ["buy"]}
            outcome = dict.fromkeys(targets, float(number))
        elif draw < 0.7 or not self._checked:
            method, path, source, targets = "POST", "/v1/edges/increment", self._counter, self._targets[:3]
            fields = {"type": "view"}
            outcome = {target: self.expected[source].get(target, 0) + 1 for target in targets}
        else:
            method, path, source = "POST", "/v1/edges/delete", self._checked.pop(0)
            targets, fields, outcome = list(self.expected[source]), {}, {}
        edges = [{"source": source, "target": target, **fields} for target in targets]
        return Write(method, path, source, edges, outcome, key)
