"""Tables for the terminal, Markdown, LaTeX and spreadsheets. Names stay text in each."""

import re
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import pandas as pd

from contextual_bench.reports.tables import Table

if TYPE_CHECKING:
    from contextual_bench.results import Results

_LATEX = str.maketrans(
    {mark: f"\\{mark}" for mark in "&%$#_{}"}
    | {
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        "[": "{[}",  # after a row's \\, a bracket or star would be read as its option
        "*": "{*}",
        "±": r"$\pm$",
        "µ": r"$\mu$",
    }
)


def terminal(tables: Sequence[Table]) -> str:
    blocks = [_terminal_table(table) for table in tables]
    if any(entry.strong for table in tables for row in table.rows for entry in row):
        blocks.append("± is a 95% interval. * marks the best, and those tied with it seed by seed.")
    return "\n\n".join(blocks)


def _terminal_table(table: Table) -> str:
    lines = [table.header, *([("* " * e.strong) + e.text for e in row] for row in table.rows)]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    body = [
        "  ".join(
            text.ljust(width) if table.is_text(column) else text.rjust(width)
            for column, (text, width) in enumerate(zip(line, widths, strict=True))
        ).rstrip()
        for line in lines
    ]
    return "\n".join([f"{table.title}: {table.caption}", *body])


def failures(results: Results) -> str:
    """Each failed cell, under the first traceback of its agent."""
    lines, seen = [], set()
    for cell in sorted(results.failures, key=lambda cell: cell.agent):
        if cell.traceback and cell.agent not in seen:
            seen.add(cell.agent)
            lines.append(cell.traceback.rstrip())
        lines.append(f"FAILED: {cell.agent} on {cell.task}, {cell.error}")
    return "\n".join(lines)


def escape_markdown(text: str) -> str:
    """Character references, which no dialect takes for markup, a link or mathematics."""
    return re.sub(r"[\\`*_\[\]<>&|~$#@]|:(?=\S)|(?<=www)\.", lambda m: f"&#{ord(m[0])};", text)


def markdown(table: Table) -> str:
    rule = [":--" if table.is_text(column) else "--:" for column in range(len(table.header))]
    rows = [
        [f"**{entry.text}**" if entry.strong else escape_markdown(entry.text) for entry in row]
        for row in table.rows
    ]
    return "\n".join(f"| {' | '.join(line)} |" for line in [table.header, rule, *rows])


def latex(tables: Sequence[Table]) -> str:
    return "\n".join([r"% Needs \usepackage{booktabs, graphicx}.", *map(_latex_table, tables)])


def _latex_table(table: Table) -> str:
    def line(texts: Sequence[str]) -> str:
        return " & ".join(texts) + r" \\"

    def escaped(text: str, strong: bool = False) -> str:
        return rf"\textbf{{{text.translate(_LATEX)}}}" if strong else text.translate(_LATEX)

    columns = "".join("l" if table.is_text(c) else "r" for c in range(len(table.header)))
    return "\n".join(
        [
            r"\begin{table}[htbp]\centering\small",
            rf"\caption{{{escaped(f'{table.title}: {table.caption}.')}}}",
            r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%",
            rf"\begin{{tabular}}{{{columns}}}\toprule",
            line([escaped(heading) for heading in table.header]) + r" \midrule",
            *(line([escaped(entry.text, entry.strong) for entry in row]) for row in table.rows),
            r"\bottomrule\end{tabular}}",
            "\\end{table}\n",
        ]
    )


def csv(frame: pd.DataFrame) -> str:
    """With an apostrophe before any text that a spreadsheet would take for a formula."""

    def defused(value: Any) -> Any:
        formula = isinstance(value, str) and value.lstrip().startswith(("=", "+", "-", "@"))
        return f"'{value}" if formula else value

    words = [name for name in ("task", "agent", "error") if name in frame]
    safe = frame.assign(**{name: frame[name].map(defused) for name in words})
    return safe.to_csv(index=False, float_format="%.6g", lineterminator="\n")
