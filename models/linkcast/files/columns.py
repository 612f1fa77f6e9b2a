"""Whether a table's first row is its header, and which column is which."""

from collections.abc import Callable

import pyarrow as pa
import pyarrow.compute as pc

from linkcast.files.ends import check_ends, holds_no_ids, refuse_ends
from linkcast.files.names import NODE, PAIR, Shape, chosen, has_known_name, is_named_as_id, named, named_keys, spelled
from linkcast.files.numbers import looks_numeric
from linkcast.files.options import NO_COLUMN
from linkcast.files.table import BLANKS, SAMPLE_ROWS, Table, matches, quote, stated
from linkcast.files.times import looks_dated, looks_unix

IsNode = Callable[[str], bool]


def find_keys(table: Table, shape: Shape, is_node: IsNode | None = None) -> None:
    """Settle the header, and the columns of ids."""
    if table.names is None and len(table) and _starts_with_header(table, shape, is_node):
        place = table.place
        table.names = [column[0].as_py().strip() for column in table.columns]
        table.columns = [column[1:] for column in table.columns]
        table.place = lambda row: place(row + 1)
        table.skipped["header"] += 1

    names = table.names or []
    given = {role: _given(table, role) for role in chosen(table.options, shape)}
    unclaimed = [name if at not in given.values() else "" for at, name in enumerate(names)]
    keys = [
        _only(table, found, role) if given.get(role) is None else given[role]
        for role, found in zip(shape, named_keys(unclaimed, shape), strict=True)
    ]
    taken = {*keys, *given.values(), *named(names, "weight"), *named(names, "time"), *named(names, "type")}
    free = [at for at in (table.filled() if len(table) else range(len(table.columns))) if at not in taken]
    has_spare, names_a_key = keys.count(None) < len(free), any(key is not None for key in keys)
    if has_spare and names_a_key and free[0] in named(names, "row number"):
        free.pop(0)  # a row number, as in `id,user,friend`
    if keys.count(None) > len(free):
        found_columns = f"columns are {', '.join(map(quote, names))}" if names else "lines have one field"
        hint = "Name them with --source and --target." if shape == PAIR and len(names) > 1 else ""
        table.refuse(
            f"it needs a column for the {' and one for the '.join(shape)}, and its {found_columns}. {hint}".strip()
        )
    if keys[0] is None and keys[-1] == 0 and "target" not in given and free[0] in named(names, "label"):
        table.refuse(  # as in `movieId,title,genres`
            f"it looks like a list of nodes, with labels in {table.title(free[0])}. Import it with --nodes, beside "
            "the edges. If its rows are pairs, name the ends with --source and --target."
        )
    table.keys = tuple(free.pop(0) if key is None else key for key in keys)
    if len(set(table.keys)) < len(shape):
        table.refuse("--source and --target name the same column.")
    if shape != PAIR or not len(table):
        return
    if guessed := [at for at, key in zip(table.keys, keys, strict=True) if key is None]:
        check_ends(table, guessed, free)
    for role, at in zip(shape, table.keys, strict=True):  # as in `guest,room,from,to`
        if role not in given and at not in guessed and not spelled([names[at]], role) and holds_no_ids(table, at):
            refuse_ends(table, free, [at for at in table.keys if holds_no_ids(table, at)])


def find_edge_details(table: Table) -> dict[str, int]:
    """The column of each role that has one, the ends included."""
    options, roles = table.options, _named_roles(table, PAIR, ("weight", "time", "since", "type"))
    if "time" not in roles and options.since is None:
        roles.pop("since", None)
    if "type" in roles and options.type is None and _is_no_event(table, roles["type"]):
        del roles["type"]
    wants_weight = "weight" not in roles and options.weight is None and "type" not in roles
    wants_time = "time" not in roles and options.time is None
    excluded = {*roles.values()} | {at for at, name in enumerate(table.names or []) if _is_no_weight(name)}
    rest = [at for at in table.others() if at not in excluded]
    if wants_time and table.names is None:
        # Unix times tell themselves from weights only by coming after them.
        dated = [at for at in rest[:2] if table.mostly(at, looks_dated)]
        timed = [at for at in rest[wants_weight:][:1] if table.mostly(at, looks_unix)]
        if dated + timed:
            roles["time"] = (dated + timed)[0]
            rest.remove(roles["time"])
    numeric = [at for at in rest if table.mostly(at, looks_numeric)]
    if wants_weight and numeric and (third := numeric[0]) == rest[0]:
        if wants_time and "time" not in roles and table.mostly(third, looks_unix):
            table.refuse(
                f"{table.title(third)} could hold Unix times or weights. Say which: --time {third + 1} or "
                f"--weight {third + 1}."
            )
        if len(numeric) == 1 and (table.names or third == max(table.keys) + 1):
            roles["weight"] = third
    return roles


def find_node_details(table: Table) -> dict[str, int]:
    """The column of each role that has one, the id included."""
    roles = _named_roles(table, NODE, ("label", "categories", "hidden", "vector", "side"))
    if table.names is None:  # as MovieLens has it: an id, a title, and genres set apart by bars
        rest = [at for at in table.others() if at not in roles.values()]
        if table.options.label is None and rest[:1] == [1] and _are_labels(table.sample(1)):
            roles["label"] = rest.pop(0)
        barred = [at for at in rest if matches(table.sample(at), r".*\|.*").any()]
        if table.options.categories is None and len(barred) == 1:
            roles["categories"] = barred[0]
    return roles


def _are_labels(text: pa.ChunkedArray) -> bool:
    is_other = looks_numeric(text) | looks_dated(text) | matches(text, r".|.*\|.*")
    return len(text) > 0 and is_other.mean() < 0.5 and len(text.unique()) > len(text) / 2


def _is_no_weight(name: str) -> bool:
    return any(named([name], role) for role in ("not a weight", "time")) or is_named_as_id(name)


def _named_roles(table: Table, shape: Shape, details: tuple[str, ...]) -> dict[str, int]:
    """For each detail, the column that the user gave or, if none was given, the one with its usual name."""
    roles: dict[str, int | None] = dict(zip(shape, table.keys, strict=True))
    roles |= {role: _given(table, role) for role in chosen(table.options, shape) if role in details}
    for role in details:
        if role not in roles:
            unclaimed = [name if at not in roles.values() else "" for at, name in enumerate(table.names or [])]
            roles[role] = _only(table, named(unclaimed, role), role)
    found = {role: at for role in (*shape, *details) if (at := roles[role]) is not None}
    if shape == PAIR and len(set(found.values())) < len(found):
        table.refuse(f"one column cannot serve twice. Check {', '.join(f'--{role}' for role in found)}.")
    return found


def _is_no_event(table: Table, at: int) -> bool:
    is_gephis = table.mostly(at, lambda text: matches(text, "(?i)directed|undirected|mixed"))
    return is_gephis or pa.types.is_struct(table.columns[at].type)


def _given(table: Table, role: str) -> int | None:
    choice = getattr(table.options, role)
    if choice is None or (choice == NO_COLUMN and role not in PAIR + NODE):
        return None
    if found := spelled(table.names or [], str(choice)):
        return _only(table, found, role)
    if str(choice).isdecimal() and 1 <= int(choice) <= len(table.columns):
        return int(choice) - 1
    columns = ", ".join(map(quote, table.names)) if table.names else f"numbered 1 to {len(table.columns)}"
    table.refuse(f"there is no column {quote(choice)} for --{role}. Its columns are {columns}.")


def _only(table: Table, found: list[int], role: str) -> int | None:
    if len(found) > 1:
        fix = f"Give --{role} and the number of one." if hasattr(table.options, role) else "Rename one."
        table.refuse(f"columns {found[0] + 1} and {found[1] + 1} are both named as the {role}. {fix}")
    return found[0] if found else None


def _starts_with_header(table: Table, shape: Shape, is_node: IsNode | None) -> bool:
    if table.options.header is not None:
        return table.options.header
    first = [column[0].as_py().strip() for column in table.columns]
    only_first_is_empty = not first[0] and len(first) > len(shape) and all(first[1:])
    if only_first_is_empty and table.columns[0][1:2].to_pylist() in (["0"], ["1"]):
        return True  # the unnamed index of a data frame
    numbers = [int(choice) - 1 for role in shape if (choice := str(getattr(table.options, role, ""))).isdecimal()]
    keys = [at for at in numbers if 0 <= at < len(first)] or table.filled()[: len(shape)]
    ids = [first[at] for at in keys]
    if len(keys) < len(shape) or not all(ids):
        return False  # no header has such a gap, and the row is refused with its line

    above_values = [at for at in range(len(first)) if _is_text_above_values(table.columns[at])]
    is_header = bool(above_values) or has_known_name(first, shape)
    has_time = looks_unix(pa.array(first)).any()
    if not is_header and (has_time or looks_numeric(pa.array(ids)).all()):
        return False
    is_row = (is_node is not None and any(map(is_node, ids))) or any(
        pc.any(pc.is_in(pc.utf8_trim(part, BLANKS), pa.array(ids))).as_py()
        for at in keys
        for part in table.columns[at][1:].chunks
    )
    if is_row and not set(above_values) - set(keys):
        return False
    if is_header and not is_row and not looks_numeric(pa.array(ids)).all():
        return True
    table.refuse(
        f"{table.place(0)}, {quote(', '.join(first))}, could be a header or data. Give --header or --no-header."
    )


def _is_text_above_values(column: pa.ChunkedArray) -> bool:
    sample = stated(column[:SAMPLE_ROWS])
    is_value = looks_numeric(sample) | looks_dated(sample)
    present = sample.is_valid().to_numpy()
    below = is_value[1:][present[1:]]
    return bool(present[0] and not is_value[0] and len(below) and below.all())
