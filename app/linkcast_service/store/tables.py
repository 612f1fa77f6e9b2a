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
)

SCHEMA_VERSION = "0001"

metadata = MetaData()
_Key = BigInteger().with_variant(Integer, "sqlite")  # as INTEGER, it is SQLite's own row id

# One row, once there is a graph.
graph = Table("graph", metadata, Column("kind", Text, primary_key=True))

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
    Index("nodes_by_id", "id", postgresql_using="hash"),  # a B-tree there cannot hold 1,024 characters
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
    Index("edges_by_target", "target", "source"),
    sqlite_with_rowid=False,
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
