"""Alembic runs this file. The connection, its transaction and its lock are the caller's."""

from alembic import context

context.configure(**context.config.attributes)
context.run_migrations()
