"""The account of how a file was understood, which each import prints."""

from collections import Counter
from dataclasses import dataclass
from typing import Self

from linkcast.files.bad_rows import BadRows
from linkcast.files.table import Table


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


@dataclass(frozen=True)
class Summary:
    origin: str
    description: str  # the format, and the encoding of a text file
    columns: dict[str, str]  # by role
    unused: list[str]
    skipped: Counter[str]
    bad: BadRows
    rows: int
    counts: list[str]  # what the rows came to
    nodes: int
    edges: int
    digest: str = ""  # of the file's content, by which to know it again
    details: "Summary | None" = None  # of a nodes file that came with it

    @classmethod
    def of(cls, table: Table, roles: dict[str, int], counts: list[str], nodes: int, edges: int = 0) -> Self:
        columns = {role: table.title(at) for role, at in roles.items()}
        unused = [table.title(at) for at in range(len(table.columns)) if at not in roles.values()]
        return cls(
            table.origin, table.description, columns, unused, table.skipped, table.bad, len(table), counts, nodes, edges
        )

    def __str__(self) -> str:
        facts = {
            "File": f"{self.origin} ({self.description})",
            "Columns": ", ".join(f"{role} = {title}" for role, title in self.columns.items()),
            "Not used": ", ".join(self.unused),
            "Other lines": ", ".join(counted(count, f"{what} line") for what, count in self.skipped.items() if count),
            "Read": ", ".join([counted(self.rows, "row"), *self.counts]),
        }
        lines = [f"{name + ':':<13}{fact}" for name, fact in facts.items() if fact]
        for cause, count in self.bad.counts.items():
            lines.append(f"{'Skipped:':<13}{counted(count, 'row')}: {cause} ({'; '.join(self.bad.examples[cause])})")
        return "\n".join([*lines, str(self.details)] if self.details else lines)
