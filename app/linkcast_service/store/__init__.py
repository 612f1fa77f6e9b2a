"""The database, which is the only source of truth, and the snapshot cache in front of it.

    with Store(load_settings(home)) as store:       # pass create=True for `init` and `import`
        store.kind()                                # Kind, or None if there is no graph yet
        store.init(kind)                            # an empty graph; False if there was one of that kind already
        store.import_edges(edges, replace=, add=)   # -> Imported; a nodes file's details travel in `edges.nodes`
        store.preview_import(edges, replace=, add=) # the same, with nothing stored
        store.export()                              # -> EdgeList, with times, self-loops and nodes with no edges
        store.exporting()                           # -> a context of the same in parts
        store.snapshot()                            # -> Snapshot(graph, revision, token), from the cache if possible
        store.edges_since(revision)                 # -> EdgeList of the edges changed (or only created) after it
        store.write(edits.set_edges, patches)       # -> Written(revision, counts...); see edits.py for the other writes

        store.registry.add(checkpoint_bytes, origin=, activate=)   # -> Version
        store.registry.versions()                   # -> list[Version], with metrics, `active` and `pinned`
        store.registry.activate(name, version)      # an older version than the newest is pinned
        store.registry.unpin(name)
        store.registry.prune(keep=, name=)          # -> the Versions removed
        store.registry.load(name, version=None)     # -> Loaded(model, version); a heuristic has no version
        store.registry.default(task)                # -> Loaded, as for a request that names no model; or None

Every call is one transaction. Faults that a user can put right are LinkcastErrors.
"""

from linkcast_service.store.importing import Imported
from linkcast_service.store.log import Snapshot
from linkcast_service.store.registry import Loaded, Version
from linkcast_service.store.revision import Written
from linkcast_service.store.store import Store

__all__ = ["Imported", "Loaded", "Snapshot", "Store", "Version", "Written"]
