"""A model as one safetensors file: its arrays, and a JSON description with a format version and a checksum."""

import hashlib
import json
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import numpy as np
import safetensors.numpy
from safetensors import SafetensorError

from linkcast.errors import CheckpointError
from linkcast.files.atomic import whole_file
from linkcast.learning.catalog import CATALOG
from linkcast.learning.model import Model
from linkcast.learning.settings import stored_config
from linkcast.terms import Kind

FORMAT_VERSION = 2  # formats differ in their settings alone, and `stored_config` supplies those that one lacks
SUFFIX = ".safetensors"
_DESCRIPTION, _CHECKSUM = "linkcast.description", "linkcast.sha256"


@dataclass(frozen=True)
class Checkpoint:
    """A verified file. Reading one needs no torch; `model` does."""

    name: str
    kind: Kind
    settings: dict[str, Any]
    metrics: dict[str, float | str]
    arrays: Mapping[str, np.ndarray]

    def model(self) -> Model:
        config = stored_config(self.name, self.settings)
        try:
            model = CATALOG[self.name].model_class().restore(self.name, self.kind, config, self.arrays)
        except KeyError as error:
            raise CheckpointError(f"This checkpoint of {self.name} lacks the array {error}. Train it again.") from error
        model.metrics = self.metrics
        return model


def dumps(model: Model) -> bytes:
    description = {
        "format": FORMAT_VERSION,
        "name": model.name,
        "kind": model.kind,
        "settings": asdict(model.config),
        "metrics": model.metrics,
    }
    # safetensors writes an array's memory as it lies, which is wrong for one that is not contiguous.
    arrays = {name: np.require(array, requirements="C") for name, array in model.arrays().items()}
    arrays[_DESCRIPTION] = np.frombuffer(json.dumps(description).encode(), np.uint8)
    return safetensors.numpy.save(arrays | {_CHECKSUM: _checksum(arrays)})


def parse(data: bytes, origin: str = "The checkpoint", kind: Kind | None = None) -> Checkpoint:
    """Verify a checkpoint and, if `kind` is given, that it is for that kind of graph. Errors name `origin`."""
    try:
        arrays = safetensors.numpy.load(data)
        checksum = arrays.pop(_CHECKSUM)
        intact = np.array_equal(checksum, _checksum(arrays))
        description = json.loads(arrays.pop(_DESCRIPTION).tobytes())
    except (SafetensorError, KeyError, ValueError):
        intact = False
    if not intact:
        raise CheckpointError(f"{origin} is damaged, or is not a linkcast checkpoint. Copy it again, or retrain.")
    if description["format"] > FORMAT_VERSION or description["name"] not in CATALOG:
        raise CheckpointError(
            f"{origin} is too new: it holds {description['name']} in format {description['format']}, and this "
            f"linkcast reads formats up to {FORMAT_VERSION}. Upgrade linkcast."
        )
    if kind not in (None, description["kind"]):
        raise CheckpointError(
            f"{origin} was trained on a graph of kind {description['kind']}, and this one is {kind}. "
            f"Train it again with --kind {kind}."
        )
    return Checkpoint(
        description["name"], Kind(description["kind"]), description["settings"], description["metrics"], arrays
    )


def save(model: Model, path: Path | str) -> None:
    """An interrupted save leaves any earlier file whole."""
    with whole_file(path) as file:
        file.write(dumps(model))


def load(path: Path | str) -> Model:
    return parse(Path(path).read_bytes(), str(path)).model()


def _checksum(arrays: Mapping[str, np.ndarray]) -> np.ndarray:
    digest = hashlib.sha256()
    for name, array in sorted(arrays.items()):
        digest.update(f"{name} {array.dtype} {array.shape}".encode())
        digest.update(array.reshape(-1).view(np.uint8).data)
    return np.frombuffer(digest.digest(), np.uint8)
