"""The series of measurements of how well the served lists foresaw the links that arrived."""

from collections.abc import Sequence
from datetime import UTC, datetime
from typing import NamedTuple

import sqlalchemy as sa

from linkcast_service.store.database import Database
from linkcast_service.store.tables import quality

MOST_KEPT = 500
POOLED_LINKS, MOST_POOLED = 1000, 50  # one measurement is too noisy to raise an alert on


class Measurement(NamedTuple):
    """Sums over the tested links, so that measurements can be pooled. A gain is a link's NDCG@10."""

    created: datetime
    name: str
    version: int | None  # None for a model that needs no training
    revision: int  # the links were made up to this one
    links: int
    model_hits: int
    model_gain: float
    trending_hits: int
    trending_gain: float

    def figures(self) -> dict[str, dict[str, float]]:
        """For the `model` and for `trending`: `hit_rate` and `ndcg`."""
        sums = {"model": (self.model_hits, self.model_gain), "trending": (self.trending_hits, self.trending_gain)}
        return {name: {"hit_rate": hits / self.links, "ndcg": gain / self.links} for name, (hits, gain) in sums.items()}


def add(database: Database, measurement: Measurement) -> None:
    with database.writing() as connection:
        number = (connection.scalar(sa.select(sa.func.max(quality.c.id))) or 0) + 1
        row = measurement._asdict() | {"id": number, "created": int(measurement.created.timestamp())}
        connection.execute(quality.insert(), row)
        connection.execute(quality.delete().where(quality.c.id <= number - MOST_KEPT))


def latest(database: Database, count: int = MOST_KEPT) -> list[Measurement]:
    """Oldest first."""
    query = sa.select(*quality.c[Measurement._fields]).order_by(quality.c.id.desc()).limit(count)
    with database.reading() as connection:
        rows = connection.execute(query).all()
    return [Measurement(datetime.fromtimestamp(created, UTC), *rest) for created, *rest in reversed(rows)]


def pooled(series: Sequence[Measurement]) -> Measurement | None:
    """The last measurement, with the sums of those before it until they cover POOLED_LINKS links."""
    if not series:
        return None
    total, sums = series[-1], Measurement._fields[Measurement._fields.index("links") :]
    for earlier in reversed(series[:-1]):
        if total.links < POOLED_LINKS:
            total = total._replace(**{name: getattr(total, name) + getattr(earlier, name) for name in sums})
    return total
