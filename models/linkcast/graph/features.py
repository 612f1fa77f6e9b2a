"""The nodes' categories, label words and vectors, indexed for kernels."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from linkcast.graph.id_index import id_keys
from linkcast.kernels.features import CATEGORY, WORD, FeatureArrays, Layer, have_terms, members_of
from linkcast.terms import Side, normalize_id

DETAILS = ("label", "categories", "vector")
MOST_WORDS = 32  # of a label
_NO_NUMBERS = np.empty(0, np.int32)


class Vocabulary(NamedTuple):
    keys: np.ndarray  # int64, ascending: hashes of the terms' text
    terms: np.ndarray  # int32: the number of each

    def find(self, keys: np.ndarray) -> np.ndarray:
        """-1 for an unknown key."""
        if not len(self.keys):
            return np.full(len(keys), -1, np.int32)
        at = np.minimum(self.keys.searchsorted(keys), len(self.keys) - 1)
        return np.where(self.keys[at] == keys, self.terms[at], -1).astype(np.int32)

    def including(self, keys: np.ndarray, kind: int) -> Self:
        new = np.unique(keys[self.find(keys) < 0])
        if not len(new):
            return self
        at, terms = self.keys.searchsorted(new), 2 * (len(self.keys) + np.arange(len(new))) + kind
        return type(self)(np.insert(self.keys, at, new), np.insert(self.terms, at, terms))


@dataclass(frozen=True)
class Features:
    arrays: FeatureArrays
    vocabulary: Vocabulary
    vector_lengths: dict[Side, int]

    @classmethod
    def build(cls, table: pa.RecordBatch | pa.Table) -> Self:
        """Row i of the table, which is in NODE_SCHEMA, is node i."""
        if all(table[name].null_count == len(table) for name in DETAILS):  # their bounds would cost 16 bytes a node
            table = table.slice(0, 0)
        base, vocabulary = _layer(table, np.arange(len(table)), Vocabulary(np.empty(0, np.int64), _NO_NUMBERS))
        patch = _layer(table.slice(0, 0), _NO_NUMBERS, vocabulary)[0]
        counts = np.bincount(base.terms, minlength=2 * len(vocabulary.keys)).astype(np.int32)
        described = int(np.count_nonzero(np.diff(base.term_bounds)))
        return cls(
            FeatureArrays(base, patch, _NO_NUMBERS, _NO_NUMBERS, counts, _rarities(counts, described), described),
            vocabulary,
            _vector_lengths(table),
        )

    def after(self, nodes: np.ndarray, table: pa.Table) -> Self:
        """With these rows in place of what these distinct nodes had. It costs the size of the patch."""
        old = self.arrays
        new, vocabulary = _layer(table, nodes, self.vocabulary)
        lost = [self._terms(node) for node in nodes.tolist()]
        counts = np.zeros(2 * len(vocabulary.keys), np.int32)
        counts[: len(old.counts)] = old.counts
        np.add.at(counts, new.terms, 1)
        np.subtract.at(counts, np.concatenate([_NO_NUMBERS, *lost]), 1)
        described = (
            old.described + int(np.count_nonzero(np.diff(new.term_bounds))) - sum(len(terms) > 0 for terms in lost)
        )

        kept_members = old.patch.members[~np.isin(old.patch.members & 0xFFFFFFFF, nodes)]
        patch = Layer(
            np.concatenate([old.patch.term_bounds, len(old.patch.terms) + new.term_bounds[1:]]),
            np.concatenate([old.patch.terms, new.terms]),
            np.insert(kept_members, kept_members.searchsorted(new.members), new.members),
            np.concatenate([old.patch.vector_bounds, len(old.patch.vectors) + new.vector_bounds[1:]]),
            np.concatenate([old.patch.vectors, new.vectors]),
        )
        rows = np.concatenate([len(old.patch.term_bounds) - 1 + np.arange(len(nodes)), old.patch_rows])
        patched, firsts = np.unique(np.concatenate([nodes, old.patched]).astype(np.int32), return_index=True)
        arrays = FeatureArrays(
            old.base,
            patch,
            patched,
            rows[firsts].astype(np.int32),
            counts,
            _rarities(counts, described),
            int(described),
        )
        lengths = {side: new or self.vector_lengths[side] for side, new in _vector_lengths(table).items()}
        return type(self)(arrays, vocabulary, lengths)

    @property
    def has_terms(self) -> bool:
        return self.arrays.described > 0

    @property
    def has_vectors(self) -> bool:
        return any(self.vector_lengths.values())

    def vector_length(self, side: Side) -> int:
        """0 if no node of this side has had a vector."""
        return self.vector_lengths[side]

    def categories(self, names: Sequence[str]) -> np.ndarray:
        """The terms of those that are known, ascending. Letter case does not matter."""
        terms = self.vocabulary.find(_keys([normalize_id(name) for name in names], CATEGORY))
        return np.unique(terms[terms >= 0])

    def have(self, nodes: np.ndarray, terms: np.ndarray) -> np.ndarray:
        """Whether each node has any of these terms."""
        found = np.empty(len(nodes), bool)
        have_terms(self.arrays, np.array(nodes, np.int32), terms, found)
        return found

    def members(self, terms: np.ndarray, is_target: bool, most: int = 2**31 - 1) -> np.ndarray:
        """The nodes of one side that have any of these terms, newest first: at most `most` for each."""
        parts = [_NO_NUMBERS]
        for term in terms.tolist():
            found = np.empty(min(most, self.arrays.counts[term]), np.int32)
            parts.append(found[: members_of(self.arrays, term, int(is_target), found)])
        return parts[-1] if len(terms) == 1 else np.unique(np.concatenate(parts))[::-1]

    def categories_of(self, nodes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """One value for each category of each node: its position in `nodes`, and the term."""
        lists = [self._terms(node) for node in nodes.tolist()]
        rows, terms = np.repeat(np.arange(len(lists)), list(map(len, lists))), np.concatenate([_NO_NUMBERS, *lists])
        return rows[terms & 1 == CATEGORY], terms[terms & 1 == CATEGORY]

    def describes(self, node: int) -> bool:
        arrays = self.arrays
        in_base = node < len(arrays.base.term_bounds) - 1 and np.ptp(arrays.base.vector_bounds[node : node + 2]) > 0
        return in_base or len(self._terms(node)) > 0 or node in arrays.patched

    def _terms(self, node: int) -> np.ndarray:
        arrays = self.arrays
        at = arrays.patched.searchsorted(node)
        is_patched = at < len(arrays.patched) and arrays.patched[at] == node
        layer, row = (arrays.patch, arrays.patch_rows[at]) if is_patched else (arrays.base, node)
        return (
            layer.terms[slice(*layer.term_bounds[row : row + 2])] if row < len(layer.term_bounds) - 1 else _NO_NUMBERS
        )


def _rarities(counts: np.ndarray, described: int) -> np.ndarray:
    """A term that only one node has says nothing of likeness."""
    return (np.log((1 + described) / np.maximum(counts, 1), dtype=np.float32) + np.float32(0.1)) * (counts > 1)


def _keys(texts: Sequence[str], kind: int) -> np.ndarray:
    return id_keys(pa.array([text.casefold() for text in texts], pa.large_string()), np.full(len(texts), kind))


def _vector_lengths(table: pa.RecordBatch | pa.Table) -> dict[Side, int]:
    lengths, is_target = pc.list_value_length(table["vector"]), table["is_target"]
    sides = {Side.SOURCE: pc.invert(is_target), Side.TARGET: is_target}
    return {side: pc.max(lengths.filter(chosen)).as_py() or 0 for side, chosen in sides.items()}


def _layer(table: pa.RecordBatch | pa.Table, nodes: np.ndarray, vocabulary: Vocabulary) -> tuple[Layer, Vocabulary]:
    column = {name: pa.table(table)[name].combine_chunks() for name in ("is_target", *DETAILS)}
    words = pc.list_slice(pc.split_pattern_regex(column["label"], r"[^\pL\pM\pN]+"), 0, MOST_WORDS)
    codes = [np.empty(0, np.int64)]
    for kind, lists in ((CATEGORY, column["categories"]), (WORD, words)):
        texts = pc.list_flatten(lists)
        if not len(texts):
            continue
        stated, encoded = pc.not_equal(texts, "").to_numpy(zero_copy_only=False), texts.dictionary_encode()
        keys = _keys(encoded.dictionary.to_pylist(), kind)
        vocabulary = vocabulary.including(keys, kind)
        terms = vocabulary.find(keys)[encoded.indices.to_numpy()]
        codes.append((pc.list_parent_indices(lists).to_numpy() << 32 | terms)[stated])
    distinct = np.unique(np.concatenate(codes))
    rows, terms = distinct >> 32, distinct & 0xFFFFFFFF
    is_target = column["is_target"].to_numpy(zero_copy_only=False)
    members = np.sort((2 * terms + is_target[rows]) << 32 | nodes[rows])
    term_bounds = rows.searchsorted(np.arange(len(table) + 1))
    return Layer(term_bounds, terms.astype(np.int32), members, *_unit_vectors(column["vector"])), vocabulary


def _unit_vectors(lists: pa.Array) -> tuple[np.ndarray, np.ndarray]:
    lengths = pc.list_value_length(lists).fill_null(0).to_numpy()
    bounds, values = np.concatenate([[0], np.cumsum(lengths)]), pc.list_flatten(lists).to_numpy()
    if not len(values):
        return bounds, np.empty(0, np.float32)
    starts, lengths = bounds[:-1][lengths > 0], lengths[lengths > 0]
    largest = np.maximum.reduceat(np.abs(values), starts)  # divided out first, so that no square overflows
    values = values / np.repeat(np.maximum(largest, np.float32(1e-30)), lengths)
    return bounds, values / np.repeat(np.maximum(np.sqrt(np.add.reduceat(values**2, starts)), 1), lengths)
