"""Excel workbooks. A sheet is spelled out as text, so that it meets the same rules as a CSV file."""

import csv
import io
import re
import warnings
from dataclasses import replace
from typing import Any

import openpyxl

from linkcast.errors import InputError
from linkcast.files.delimited import Body, read_delimited
from linkcast.files.layout import find_layout
from linkcast.files.names import Shape
from linkcast.files.options import ReadOptions
from linkcast.files.source import Source
from linkcast.files.table import Table, quote

Cells = list[list[Any]]


def read_workbook(source: Source, shape: Shape, options: ReadOptions) -> Table:
    sheets = {name: cells for name, cells in _load(source, data_only=True).items() if any(map(any, _spelled(cells)))}
    texts = {name: _as_csv(cells) for name, cells in sheets.items()}
    if options.sheet is not None:
        chosen = [name for name in texts if name.casefold() == options.sheet.casefold()]
    else:
        headed = [name for name, text in texts.items() if find_layout(text, shape, options, ",").names]
        chosen = headed or list(texts)
    if not texts:
        raise InputError(f"{source.name} is empty.")
    if len(chosen) != 1:
        raise InputError(f"{source.name}: choose one of its sheets with --sheet: {', '.join(map(quote, texts))}.")
    name, origin = chosen[0], f"{source.name}, sheet {quote(chosen[0])}"
    _refuse_uncalculated(source, name, sheets[name], origin)
    # A cell that holds a number is spelled with a point, which text cells beside it must not overrule.
    if any(isinstance(cell.value, float) and not cell.value.is_integer() for row in sheets[name] for cell in row):
        options = replace(options, decimal="point")
    table = read_delimited(Body.of(texts[name], origin, shape, options, ","), origin, options)
    table.description = "xlsx"
    return table


def _load(source: Source, data_only: bool) -> dict[str, Cells]:
    try:
        with warnings.catch_warnings(action="ignore"):  # of styles and extensions, which are not read
            sheets = openpyxl.load_workbook(io.BytesIO(source.data), read_only=True, data_only=data_only).worksheets
            for sheet in sheets:
                sheet.reset_dimensions()  # some programs state too small a range
            return {sheet.title: [list(row) for row in sheet.iter_rows()] for sheet in sheets}
    except Exception:  # openpyxl has no error of its own for a file that it cannot read
        raise InputError(
            f"{source.name} is not an xlsx workbook, or is damaged. If it is a zip file, unpack it."
        ) from None


def _refuse_uncalculated(source: Source, name: str, cells: Cells, origin: str) -> None:
    """A formula that a program wrote has no value until a spreadsheet calculates it, and looks like an empty cell."""
    valueless = [cell for row in cells for cell in row if cell.value is None and hasattr(cell, "coordinate")]
    formulas = _load(source, data_only=False)[name] if valueless else []
    for cell in valueless:
        if cell.data_type == "n" and formulas[cell.row - 1][cell.column - 1].data_type == "f":
            fix = "Open the file in a spreadsheet and save it."
            raise InputError(f"{origin}, line {cell.row}: the formula in {cell.coordinate} has no value yet. {fix}")


def _spell(cell: Any) -> str:
    value = cell.value
    if isinstance(value, float) and value.is_integer() and abs(value) < 2**53:
        value = int(value)
    if type(value) is int and re.fullmatch("0+", cell.number_format or ""):
        return str(value).zfill(len(cell.number_format))  # 7, shown as 007
    return "" if value is None else str(value)


def _spelled(cells: Cells) -> list[list[str]]:
    return [list(map(_spell, row)) for row in cells]


def _as_csv(cells: Cells) -> str:
    rows, text = _spelled(cells), io.StringIO()
    width = max(at for row in rows for at, value in enumerate(row, 1) if value)
    csv.writer(text).writerows(row[:width] + [""] * (width - len(row)) for row in rows)
    return text.getvalue()
