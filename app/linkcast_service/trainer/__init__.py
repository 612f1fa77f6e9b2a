"""Training a deployment's models: once, by an update, or again and again as its graph moves on."""

from linkcast_service.trainer.versions import train, update
from linkcast_service.trainer.watcher import Watcher, watch

__all__ = ["Watcher", "train", "update", "watch"]
