"""Finds the header and the cells in a text file, a workbook, a Parquet file or a data frame.

The header is the row that names the label, which also settles the delimiter and the sheet.
"""

import csv
import io
import itertools
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet
import python_calamine

from contextual_envs import checks
from contextual_envs.tables.options import Options, fold

MAX_BYTES = 2 * 10**9
MAX_CELLS = 250_000_000
_HEAD = 100  # rows searched for the header
_DELIMITERS = {",": "commas", ";": "semicolons", "\t": "tabs", "|": "bars"}
_WORKBOOKS = (".xlsx", ".xlsm", ".xls", ".ods")


class Cells(NamedTuple):
    names: list[str]
    columns: list[Any]  # Arrow arrays, typed or of text
    layout: str
    delimiter: str | None = None


def read(path: Path, options: Options) -> Cells:
    if (size := path.stat().st_size) > MAX_BYTES:
        raise ValueError(f"The file has {size:,} bytes, over the limit of {MAX_BYTES:,}.")
    try:
        if path.suffix.lower() in _WORKBOOKS:
            return _workbook(path, options)
        if path.suffix.lower() in (".parquet", ".pq"):
            with pyarrow.parquet.ParquetFile(path) as file:
                _check_size(file.metadata.num_rows, file.metadata.num_columns)
                table = file.read()
            return Cells(table.column_names, table.columns, "Parquet")
        return _delimited(path, options)
    except UnicodeError as error:
        raise ValueError(
            f"The file is not {options.encoding} text ({error}). Save it as 'CSV UTF-8', or name "
            "its encoding, such as encoding='cp1252' or 'utf-16'."
        ) from None
    except (pa.ArrowException, python_calamine.CalamineError, csv.Error) as error:
        raise ValueError(f"The file is damaged, or not what its name says: {error}") from None


def from_frame(frame: Any) -> Cells:
    if not isinstance(frame, pd.DataFrame):
        if not hasattr(frame, "__arrow_c_stream__"):
            raise TypeError(
                f"data must be a name, a path or a data frame, not {type(frame).__name__}."
            )
        table = pa.table(frame)
        _check_size(*table.shape)
        return Cells(table.column_names, table.columns, "")
    _check_size(*frame.shape)
    named = [name for name in frame.index.names if name is not None and name not in frame.columns]
    frame = frame.reset_index(named) if named else frame
    return Cells([str(name) for name in frame], [_arrow(cells) for _, cells in frame.items()], "")


def _check_size(rows: int, columns: int) -> None:
    if rows * columns > MAX_CELLS:
        raise ValueError(f"{rows:,} rows by {columns:,} columns is over {MAX_CELLS:,} cells.")


def _arrow(cells: pd.Series) -> Any:
    if isinstance(cells.dtype, pd.PeriodDtype):
        cells = cells.dt.to_timestamp()
    elif isinstance(cells.dtype, pd.SparseDtype):
        cells = cells.sparse.to_dense()
    elif not isinstance(cells.dtype, np.dtype) and cells.dtype.name in ("category", "interval"):
        cells = cells.astype(object)
        return _arrow(cells.map(str, na_action="ignore").astype("string")).dictionary_encode()
    if cells.dtype == object and cells.dropna().map(type).nunique() > 1:
        numeric = pd.api.types.infer_dtype(cells) == "mixed-integer-float"
        cells = cells.astype(float if numeric else "string")
    try:
        return pa.array(cells, from_pandas=True)
    except pa.ArrowException, OverflowError:
        return pa.array(cells.astype("string"))


def _header(rows: Sequence[Sequence[Any]], options: Options) -> tuple[bool, int, int]:
    """Whether a full row names a target; then that row's width and index, or the widest's."""
    wanted = {fold(name) for name in options.targets}
    filled = [[name for name in map(fold, map(_title, row)) if name] for row in rows] or [[]]
    widths = [len(names) for names in filled]
    for index, names in enumerate(filled):
        if 2 * len(names) > max(widths) and wanted.intersection(names):
            return True, len(names), index
    return False, max(widths), widths.index(max(widths))


def _delimited(path: Path, options: Options) -> Cells:
    def lines() -> io.TextIOWrapper:
        encoding = "utf-8-sig" if options.encoding == "utf-8" else options.encoding
        return io.TextIOWrapper(pa.input_stream(path), encoding, newline="")

    with lines() as file:
        head = list(itertools.islice(file, _HEAD))
    if any("\0" in line for line in head):
        raise UnicodeError("it holds zero bytes")
    found = []
    for delimiter in _DELIMITERS:
        reader = csv.reader(head, delimiter=delimiter, skipinitialspace=True)
        rows, ends = zip(*[(row, reader.line_num) for row in reader] or [([], 0)], strict=True)
        named, width, index = _header(rows, options)
        found.append((named, width, delimiter, rows[index], ends[index]))
    named, width, delimiter, names, line = max(found, key=lambda header: header[:2])
    if width < 2:
        raise ValueError("Found no row of names separated by commas, semicolons, tabs or bars.")
    layout = f"separated by {_DELIMITERS[delimiter]}, header on line {line}"
    if not named or not any(text.strip() for text in head[line:]):
        return Cells(names, [pa.nulls(0)] * len(names), layout)

    ragged = []

    def on_ragged(row: Any) -> str:
        if not row.text.replace(delimiter, "").strip():
            return "skip"
        ragged.append(row)
        return "error"

    keys = [str(index) for index in range(len(names))]
    try:
        # As text, so that `cells` alone decides what a cell means.
        table = pyarrow.csv.read_csv(
            path,
            pyarrow.csv.ReadOptions(
                skip_rows=line,
                column_names=keys,
                encoding=options.encoding,
                block_size=2**23,
                use_threads=False,
            ),
            pyarrow.csv.ParseOptions(
                delimiter=delimiter, newlines_in_values=True, invalid_row_handler=on_ragged
            ),
            pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(keys, pa.string())),
        )
    except pa.ArrowInvalid as error:
        if "invalid UTF8" in str(error):
            raise UnicodeError(error) from None
        if not ragged:
            raise
        raise ValueError(
            f"The header has {len(names)} cells, but the row {ragged[0].text[:80]!r} has "
            f"{ragged[0].actual_columns}. Fix or delete that row; quote cells that hold "
            f"{_DELIMITERS[delimiter]}."
        ) from None
    if any(map(_spans_lines, table.columns)):
        with lines() as file:
            _check_quotes(itertools.islice(file, line, None), delimiter, line)
    return Cells(names, table.columns, layout, delimiter)


def _spans_lines(column: Any) -> bool:
    texts = (chunk.buffers()[2].to_pybytes() for chunk in column.chunks if len(chunk))
    return any(b"\n" in text or b"\r" in text for text in texts)


def _check_quotes(lines: Any, delimiter: str, start: int) -> None:
    """Arrow lets a stray quote swallow the rows after it; the strict reader does not."""
    reader, done = csv.reader(lines, delimiter=delimiter, strict=True), 0
    try:
        for _ in reader:
            done = reader.line_num
    except csv.Error as error:
        raise ValueError(f"Line {start + done + 1} has an unmatched quote ({error}).") from None


def _workbook(path: Path, options: Options) -> Cells:
    with python_calamine.CalamineWorkbook.from_path(path) as book:
        titles = book.sheet_names
        if options.sheet is not None:
            titles = [checks.choice("sheet", options.sheet, titles)]
        merged = path.suffix.lower() != ".ods"  # the library reads none from that format
        sheets = {
            title: book.get_sheet_by_name(title, load_merged_cells=merged) for title in titles
        }
    headers = {
        title: _header(sheet.to_python(skip_empty_area=False, nrows=_HEAD), options)
        for title, sheet in sheets.items()
    }
    if len(named := [title for title in headers if headers[title][0]]) > 1:
        raise ValueError(f"Sheets {named} all have such a column: choose one with sheet=.")
    title = max(headers, key=lambda title: headers[title][:2])
    _, width, index = headers[title]
    if not width:
        raise ValueError("The workbook is empty.")
    grid = np.array(sheets[title].to_python(skip_empty_area=False), dtype=object)
    for (top, left), (bottom, _) in sheets[title].merged_cell_ranges or ():
        if index < top < len(grid) and left < grid.shape[1]:
            grid[top : bottom + 1, left] = grid[top, left]
    grid[grid == ""] = None
    names = [_title(cell) for cell in grid[index]]
    columns = [_arrow(pd.Series(cells, dtype=object)) for cells in grid[index + 1 :].T]
    return Cells(names, columns, f"sheet {title!r}, header in row {index + 1}")


def _title(cell: Any) -> str:
    return "" if cell is None else f"{cell:.15g}" if isinstance(cell, float) else str(cell)
