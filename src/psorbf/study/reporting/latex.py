"""Tables as LaTeX that compiles without a package, to paste into a paper or to `\\input`."""

import re
from collections.abc import Iterable

from psorbf.output.figures.chart import one_line
from psorbf.study.reporting.tables import TextTable

ESCAPES = str.maketrans(
    {
        **{special: "\\" + special for special in "&%$#_{}"},
        # After the end of a row, these would be read as its options.
        **{special: "{" + special + "}" for special in "[]*"},
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        "±": r"$\pm$",
        "²": r"\textsuperscript{2}",
    }
)
PREFACE = (
    "% Written by psorbf. The rules are those of booktabs if the document loads it.\n"
    "% A wide table fits the page only with \\usepackage{graphicx}.\n"
    "% Chinese names need \\usepackage{ctex} and XeLaTeX.\n"
)
RULES = "".join(rf"\providecommand{{\{name}rule}}{{\hline}}" for name in ("top", "mid", "bottom"))
MOST_LETTERS = 85
FIT = r"\providecommand{\resizebox}[3]{#3}\resizebox{\linewidth}{!}{"
FLOATS_AT_ONCE = 12  # LaTeX gives up when too many wait for a place


def as_latex(tables: Iterable[TextTable]) -> str:
    parts = [PREFACE]
    for number, table in enumerate(tables, 1):
        parts.append(_table(table))
        if number % FLOATS_AT_ONCE == 0:
            parts.append("\\clearpage\n")
    return "\n".join(parts)


def escape(text: str) -> str:
    return one_line(text).translate(ESCAPES)


def _table(table: TextTable) -> str:
    alignment = "l" * table.labels + "r" * (len(table.header) - table.labels)
    # With graphicx, a table that may not fit is scaled to the text's width.
    letters = sum(max(map(len, column)) for column in zip(table.header, *table.rows, strict=True))
    fitted = (FIT, "}") if letters > MOST_LETTERS else ("", "")
    lines = [
        r"\begin{table}[htbp]",
        RULES,
        r"\centering\footnotesize\setlength{\tabcolsep}{3pt}",
        rf"\caption{{{escape(table.title)}}}",
        rf"{fitted[0]}\begin{{tabular}}{{{alignment}}}",
        r"\toprule",
        _row(table.header),
        r"\midrule",
        *map(_row, table.rows),
        r"\bottomrule",
        r"\end{tabular}" + fitted[1],
        r"\end{table}",
    ]
    return "\n".join(lines) + "\n"


def _row(cells: list[str]) -> str:
    with_minus_signs = (re.sub(r"^-(?=\d)|(?<= )-(?= )", "$-$", escape(cell)) for cell in cells)
    return " & ".join(with_minus_signs) + r" \\"
