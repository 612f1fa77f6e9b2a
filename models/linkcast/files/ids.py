"""Node ids and other text: normalizing it, and shielding it from spreadsheets."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from linkcast.files.options import Ids
from linkcast.files.table import BLANKS, NO_VALUE, SAMPLE_ROWS, Table, matches
from linkcast.terms import normalize_id

# Text that already starts with apostrophes gets one more, so that reading undoes exactly what writing did.
_FORMULA = r"(?s)'*[=+\-@\t\r].*"
_PLAIN_NUMBER = r"'*[+-]\d+(?:\.\d+)?(?:[eE][+-]?\d+)?"
_WHOLE_FLOAT = r"\s*(?:-?\d+\.0+|\d\.\d{6,}e\+\d\d|\de\+\d\d)\s*"  # as pandas, NumPy and R write them
_ROUNDED = r"\d(?:[.,]\d{1,5})?E\+\d\d"  # how a spreadsheet shows, and saves, a long number
# What databases and spreadsheets put for a missing value. Unlike `NA` or `None`, these are nobody's name.
_MISSING = r"NULL|\\N|#(?:N/A|NV|NAME\?|(?:REF|VALUE|DIV/0|NUM|NULL|SPILL|CALC)!)"
_MOST_DIGITS, _PLACES_A_ROW = 9, 4  # of ids that are looked up in a direct table; nine digits fit 32 bits
_MOSTLY = 0.9  # the share of ids that must be numbers for `NA` to be none


def _is_formula(text: pa.Array) -> np.ndarray:
    found = matches(text, _FORMULA)
    return found & ~matches(text, _PLAIN_NUMBER) if found.any() else found


def escape(text: pa.Array) -> tuple[pa.Array, np.ndarray]:
    """Put an apostrophe before each value that a spreadsheet would run as a formula, and say which they are."""
    found = _is_formula(text)
    return (pc.if_else(found, pc.utf8_replace_slice(text, 0, 0, "'"), text) if found.any() else text), found


def unescape(text: pa.Array) -> pa.Array:
    found = pc.starts_with(text, "'").fill_null(False).to_numpy(zero_copy_only=False)
    return pc.if_else(found & _is_formula(text), pc.utf8_slice_codeunits(text, 1), text) if found.any() else text


def as_text(table: Table, at: int) -> pa.ChunkedArray:
    """A column as text. A whole number is its decimal digits, even where a data frame has made a float of it."""
    column = table.columns[at]
    if pa.types.is_floating(column.type):
        return _spelled(table, at, column.to_numpy())
    try:
        return column.cast(pa.large_string())
    except (pa.ArrowInvalid, pa.ArrowNotImplementedError):
        table.refuse(f"{table.title(at)} holds values of type {column.type}, where text or numbers are needed.")


def _spelled(table: Table, at: int, values: np.ndarray) -> pa.ChunkedArray:
    exact = 2.0 ** (np.finfo(values.dtype).nmant + 1)
    table.refuse_any(np.abs(values) >= exact, at, "is a float too large to be exact. Store the ids as text.")
    whole = values == np.floor(values)
    digits = pa.array(np.where(whole, values, 0).astype(np.int64)).cast(pa.large_string())
    other = pa.array(values, from_pandas=True).cast(pa.large_string())
    return pa.chunked_array([pc.if_else(whole, digits, other)])


def _id_text(table: Table, at: int) -> pa.ChunkedArray:
    """pandas and NumPy can write a whole column of ids as floats, which would make `17.0` and `17` two nodes."""
    text = as_text(table, at)
    if table.options.ids == Ids.NUMBERS:
        is_float = matches(text, _WHOLE_FLOAT)
        values = pc.if_else(is_float, pc.utf8_trim(text, BLANKS), None).cast(pa.float64()).to_numpy()
        return pc.if_else(is_float, _spelled(table, at, values), text)
    if table.options.ids is None and not table.typed and matches(table.sample(at), rf"\d+|{_WHOLE_FLOAT}").all():
        problem = "looks like a whole number written as a float. Give --ids numbers or --ids text."
        table.refuse_any(matches(text[:SAMPLE_ROWS], _WHOLE_FLOAT), at, problem)
    return text


def normalized(text: pa.Array, escaped: bool) -> pa.Array:
    """As `normalize_id`, which only the values that are not ASCII have to pay for."""
    text = pc.utf8_trim(text, BLANKS)
    accented = pc.invert(pc.string_is_ascii(text)).fill_null(False)
    if pc.any(accented).as_py():
        composed = pa.array(map(normalize_id, text.filter(accented).to_pylist()), text.type)
        text = pc.replace_with_mask(text, accented, composed)
    return unescape(text) if escaped else text


def read_text(table: Table, at: int) -> pa.Array:
    """Normalized text for each row, or null where it has none."""
    text = normalized(as_text(table, at).combine_chunks(), table.escaped)
    table.reject(matches(text, r"(?s).*\x00.*"), at, "holds a NUL character, which cannot be stored.")
    return pc.if_else(matches(text, "" if table.is_own else f"|{_MISSING}"), pa.scalar(None, text.type), text)


def encode_ids(table: Table, *columns: int) -> tuple[pa.Array, np.ndarray]:
    """The distinct ids of these columns, and int32[columns, rows]: each value's place among them."""
    parts = [part for at in columns for part in _id_text(table, at).fill_null("").chunks]
    spellings, codes = _distinct(pa.chunked_array(parts, pa.large_string()))
    codes = codes.reshape(len(columns), len(table))
    ids = normalized(spellings, table.escaped)
    if not ids.equals(spellings):
        merged = ids.dictionary_encode()
        ids, codes = merged.dictionary, merged.indices.to_numpy()[codes]

    lengths, longest = pc.utf8_length(ids).to_numpy(), table.options.longest_id
    problems = {
        "is empty, where an id is needed.": lengths == 0,
        f"is longer than the {longest:,} characters that an id may have.": lengths > longest,
        "holds a NUL character, which an id may not.": pc.match_substring(ids, "\0").to_numpy(zero_copy_only=False),
    }
    for problem, bad in problems.items():
        _reject_ids(table, columns, codes, bad, problem)
    return ids, codes


def encode_nodes(table: Table, *columns: int) -> tuple[pa.Array, np.ndarray]:
    """As `encode_ids`, for ids that are to become nodes. A mark for a missing value would become a hub."""
    ids, codes = encode_ids(table, *columns)
    if table.options.ids != Ids.TEXT and not table.is_own:
        missing = matches(ids, _MISSING)
        maybe = pc.is_in(ids, NO_VALUE).to_numpy(zero_copy_only=False) | matches(ids, r"[-?.]|undefined|\(null\)")
        others = ids.filter(~missing & ~maybe)
        if maybe.any() and len(others) and matches(others, r"-?\d+").mean() >= _MOSTLY:
            missing |= maybe
        _reject_ids(table, columns, codes, missing, "marks a missing value. If it is an id, give --ids text.")
        problem = (
            "is a long number that a spreadsheet has rounded. Save the ids as text or, if it is one, give --ids text."
        )
        _reject_ids(table, columns, codes, matches(ids, _ROUNDED), problem)
    return ids, codes


def _reject_ids(table: Table, columns: tuple[int, ...], codes: np.ndarray, bad: np.ndarray, problem: str) -> None:
    if bad.any():
        first = int(bad[codes].any(0).argmax())
        side = int(bad[codes[:, first]].argmax())
        table.reject(bad[codes[side]], columns[side], problem)


def _distinct(text: pa.ChunkedArray) -> tuple[pa.Array, np.ndarray]:
    if not len(text):
        return text.combine_chunks(), np.empty(0, np.int32)
    if (numbers := _dense_numbers(text)) is not None:
        # Most large graphs number their nodes, and a direct table finds numbers several times faster than a hash table.
        used = np.zeros(numbers.max() + 1, bool)
        used[numbers] = True
        places = np.cumsum(used, dtype=np.int32) - 1
        return pa.array(np.flatnonzero(used)).cast(text.type), places[numbers]
    parts = text.dictionary_encode().chunks
    return parts[-1].dictionary, np.concatenate([part.indices.to_numpy() for part in parts])


def _dense_numbers(text: pa.ChunkedArray) -> np.ndarray | None:
    """The ids as numbers, if all are spelled plainly and a table of them would be small."""
    if not pc.all(pc.ascii_is_decimal(text)).as_py():
        return None
    lengths = pc.binary_length(text)
    padded = pc.and_(pc.starts_with(text, "0"), pc.greater(lengths, 1))
    if pc.max(lengths).as_py() > _MOST_DIGITS or pc.any(padded).as_py():
        return None
    numbers = text.cast(pa.int32()).to_numpy()
    return numbers if numbers.max() < _PLACES_A_ROW * len(numbers) else None


def read_ids(table: Table, at: int) -> pa.Array:
    """One normalized id for each row."""
    ids, codes = encode_ids(table, at)
    return ids.take(codes[0])
