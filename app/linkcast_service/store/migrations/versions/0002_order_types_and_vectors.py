"""Edges' order and types, nodes' vectors, and the records of deleted nodes, imported files and live quality."""

import secrets
from typing import Any

import sqlalchemy as sa
from alembic import op

from linkcast_service.store.merging import horizon

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    key = sa.BigInteger().with_variant(sa.Integer, "sqlite")

    def required(**kinds: Any) -> list[sa.Column]:
        return [sa.Column(name, kind, nullable=False) for name, kind in kinds.items()]

    op.add_column("graph", sa.Column("clock", sa.BigInteger, nullable=False, server_default="0"))
    op.add_column("graph", sa.Column("types", sa.Text, nullable=False, server_default="[]"))
    op.add_column("graph", sa.Column("erased", sa.BigInteger, nullable=False, server_default="0"))
    for name in ("since", "arrival", "types"):
        op.add_column("edges", sa.Column(name, sa.BigInteger))
    op.add_column("nodes", sa.Column("vector", sa.LargeBinary))
    has_vector = sa.text("vector IS NOT NULL")
    op.create_index("nodes_with_vectors", "nodes", ["is_target"], sqlite_where=has_vector, postgresql_where=has_vector)
    op.add_column("idempotency_keys", sa.Column("counts", sa.JSON))
    op.create_table(
        "deleted_nodes",
        sa.Column("revision", sa.BigInteger, primary_key=True, autoincrement=False),
        sa.Column("key", sa.BigInteger, primary_key=True, autoincrement=False),
        *required(id=sa.Text, is_target=sa.Boolean),
    )
    op.create_table("imported_files", sa.Column("digest", sa.Text, primary_key=True), *required(revision=sa.BigInteger))
    op.create_table(
        "quality",
        sa.Column("id", key, primary_key=True),
        *required(created=sa.BigInteger, name=sa.Text),
        sa.Column("version", sa.Integer),
        *required(revision=sa.BigInteger, links=sa.BigInteger),
        *required(model_hits=sa.BigInteger, model_gain=sa.Double, trending_hits=sa.BigInteger, trending_gain=sa.Double),
    )
    _order_untimed_edges()
    _end_the_log()


def _order_untimed_edges() -> None:
    """Those of the first import have no order. The others follow all sane times, in the order of their making."""
    connection = op.get_bind()
    query = "SELECT min(created), coalesce(max(time) FILTER (WHERE time <= :horizon), max(time)) FROM edges"
    first, latest = connection.execute(sa.text(query), {"horizon": horizon()}).one()
    if first is None:
        return
    clock = 0 if latest is None else max(0, latest + 1000)
    connection.execute(
        sa.text("UPDATE edges SET arrival = created + :shift WHERE time IS NULL AND created > :first"),
        {"shift": clock - first, "first": first},
    )
    connection.execute(
        sa.text("UPDATE graph SET clock = coalesce((SELECT max(arrival) FROM edges), :clock)"), {"clock": clock}
    )


def _end_the_log() -> None:
    """Its entries and the cached snapshots lack times, so the graph must be read from the tables."""
    op.execute("DELETE FROM revisions WHERE revision < (SELECT max(revision) FROM revisions)")
    op.execute(sa.text("UPDATE revisions SET changes = NULL, token = :token").bindparams(token=secrets.token_hex(8)))
