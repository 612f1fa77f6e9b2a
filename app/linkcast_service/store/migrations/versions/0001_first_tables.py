"""The graph, its log, idempotency keys and the model registry."""

from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None


def upgrade() -> None:
    key = sa.BigInteger().with_variant(sa.Integer, "sqlite")

    def primary(name: str, kind: Any) -> sa.Column:
        return sa.Column(name, kind, primary_key=True, autoincrement=False)

    def required(**kinds: Any) -> list[sa.Column]:
        return [sa.Column(name, kind, nullable=False) for name, kind in kinds.items()]

    op.create_table("graph", primary("kind", sa.Text))
    op.create_table(
        "nodes",
        primary("key", key),
        *required(id=sa.Text, is_target=sa.Boolean),
        sa.Column("label", sa.Text),
        sa.Column("categories", sa.Text),
        *required(hidden=sa.Boolean),
    )
    op.create_index("nodes_by_id", "nodes", ["id"], postgresql_using="hash")
    op.create_table(
        "edges",
        primary("source", key),
        primary("target", key),
        sa.Column("weight", sa.Double),
        sa.Column("time", sa.BigInteger),
        *required(created=sa.BigInteger, revision=sa.BigInteger),
        sqlite_with_rowid=False,
    )
    op.create_index("edges_by_target", "edges", ["target", "source"])
    op.create_table(
        "revisions",
        primary("revision", key),
        *required(token=sa.Text, total=sa.BigInteger),
        sa.Column("changes", sa.LargeBinary),
    )
    op.create_table(
        "idempotency_keys",
        primary("key", sa.Text),
        *required(digest=sa.Text, revision=sa.BigInteger, expires=sa.BigInteger),
    )
    op.create_index("idempotency_keys_by_expiry", "idempotency_keys", ["expires"])
    op.create_table(
        "models",
        primary("name", sa.Text),
        primary("version", sa.Integer),
        *required(token=sa.Text, kind=sa.Text, revision=sa.BigInteger, created=sa.BigInteger, size=sa.BigInteger),
        *required(settings=sa.JSON, metrics=sa.JSON),
    )
    op.create_table(
        "checkpoints",
        primary("name", sa.Text),
        primary("version", sa.Integer),
        primary("part", sa.Integer),
        *required(data=sa.LargeBinary),
    )
    op.create_table(
        "active_models",
        primary("name", sa.Text),
        *required(version=sa.Integer),
        sa.Column("previous", sa.Integer),
        *required(pinned=sa.Boolean),
    )
