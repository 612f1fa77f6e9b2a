"""The schema as it is today. Any change needs a migration, and SCHEMA_VERSION raised to match."""

from sqlalchemy import (
    JSON,
    BigInteger,
    Boolean,
    Column,
    Double,
    Index,
    Integer,
    LargeBinary,
    MetaData,
    Table,
    Text,
    text,
)

SCHEMA_VERSION = "0002"

metadata = MetaData()
_Key = BigInteger().with_variant(Integer, "sqlite")  # as INTEGER, it is SQLite's own row id
_HAS_VECTOR = text("vector IS NOT NULL")

# One row, once there is a graph.
graph = Table(
    "graph",
    metadata,
    Column("kind", Text, primary_key=True),
    Column("clock", BigInteger, nullable=False, server_default="0"),  # the next arrival comes after this
    Column("types", Text, nullable=False, server_default="[]"),  # JSON: the name of each bit of an edge's `types`
    Column("erased", BigInteger, nullable=False, server_default="0"),  # the last deletion of a node that was purged
)

# There are no foreign keys or unique ids: writers take turns and keep both true, and bulk loads skip the checks.
nodes = Table(
    "nodes",
    metadata,
    Column("key", _Key, primary_key=True, autoincrement=False),
    Column("id", Text, nullable=False),
    Column("is_target", Boolean, nullable=False),
    Column("label", Text),
    Column("categories", Text),  # a JSON list
    Column("hidden", Boolean, nullable=False),
    Column("vector", LargeBinary),  # little-endian float32
    Index("nodes_by_id", "id", postgresql_using="hash"),  # a B-tree there cannot hold 1,024 characters
    Index("nodes_with_vectors", "is_target", sqlite_where=_HAS_VECTOR, postgresql_where=_HAS_VECTOR),
)

edges = Table(
    "edges",
    metadata,
    Column("source", _Key, primary_key=True, autoincrement=False),  # the lower key, if undirected
    Column("target", _Key, primary_key=True, autoincrement=False),
    Column("weight", Double),
    Column("time", BigInteger),  # microseconds since 1970, UTC
    Column("created", BigInteger, nullable=False),  # the revision that made the edge
    Column("revision", BigInteger, nullable=False),  # the revision that last changed it
    Column("since", BigInteger),  # the first time, where that is not `time`
    Column("arrival", BigInteger),  # where an edge with no time stands among the times; null is before them all
    Column("types", BigInteger),  # a bit for each of the graph's types
    Index("edges_by_target", "target", "source"),
    sqlite_with_rowid=False,
)

# Until the next purge, by which models lose their vectors even if the id is used again.
deleted_nodes = Table(
    "deleted_nodes",
    metadata,
    Column("revision", BigInteger, primary_key=True, autoincrement=False),
    Column("key", BigInteger, primary_key=True, autoincrement=False),
    Column("id", Text, nullable=False),
    Column("is_target", Boolean, nullable=False),
)

# The files imported since the last replacement, so that none is added twice.
imported_files = Table(
    "imported_files",
    metadata,
    Column("digest", Text, primary_key=True),
    Column("revision", BigInteger, nullable=False),
)

# The latest revisions. The last row is the graph's current one.
revisions = Table(
    "revisions",
    metadata,
    Column("revision", _Key, primary_key=True, autoincrement=False),
    Column("token", Text, nullable=False),  # random, since a restored database reuses revision numbers
    Column("total", BigInteger, nullable=False),  # changes logged up to here, by which the log is bounded
    Column("changes", LargeBinary),  # JSON; null where there were too many, and a follower loads the graph anew
)

idempotency_keys = Table(
    "idempotency_keys",
    metadata,
    Column("key", Text, primary_key=True),
    Column("digest", Text, nullable=False),  # of the request
    Column("revision", BigInteger, nullable=False),
    Column("expires", BigInteger, nullable=False),  # seconds since 1970
    Column("counts", JSON),  # of what the write did, for a retry's reply
    Index("idempotency_keys_by_expiry", "expires"),
)

models = Table(
    "models",
    metadata,
    Column("name", Text, primary_key=True),
    Column("version", Integer, primary_key=True, autoincrement=False),
    Column("token", Text, nullable=False),  # random, since a restored database reuses version numbers
    Column("kind", Text, nullable=False),
    Column("revision", BigInteger, nullable=False),  # it has seen no edge written after this one
    Column("created", BigInteger, nullable=False),  # seconds since 1970
    Column("size", BigInteger, nullable=False),
    Column("settings", JSON, nullable=False),
    Column("metrics", JSON, nullable=False),
)

# A checkpoint in parts, since both databases limit a value to a gigabyte and copy it whole.
checkpoints = Table(
    "checkpoints",
    metadata,
    Column("name", Text, primary_key=True),
    Column("version", Integer, primary_key=True, autoincrement=False),
    Column("part", Integer, primary_key=True, autoincrement=False),
    Column("data", LargeBinary, nullable=False),
)

active_models = Table(
    "active_models",
    metadata,
    Column("name", Text, primary_key=True),
    Column("version", Integer, nullable=False),
    Column("previous", Integer),  # serves in its place if `version` cannot be loaded
    Column("pinned", Boolean, nullable=False),
)

# How well a model's lists, and the trending list, foresaw the links that were made next.
quality = Table(
    "quality",
    metadata,
    Column("id", _Key, primary_key=True),
    Column("created", BigInteger, nullable=False),  # seconds since 1970
    Column("name", Text, nullable=False),
    Column("version", Integer),  # null for a model that needs no training
    Column("revision", BigInteger, nullable=False),
    Column("links", BigInteger, nullable=False),
    Column("model_hits", BigInteger, nullable=False),
    Column("model_gain", Double, nullable=False),
    Column("trending_hits", BigInteger, nullable=False),
    Column("trending_gain", Double, nullable=False),
)
