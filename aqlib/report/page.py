"""The blocks of a report page. They look the same in JupyterLab, and escape all they are given."""

from __future__ import annotations

import base64
import io
import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from html import escape
from pathlib import Path
from typing import TYPE_CHECKING

import pandas as pd
from IPython.display import display

from aqlib.report.html import Format, paragraph, table_html
from aqlib.report.site import ATTACHMENTS, FINDING_TYPE, SYNTHETIC_NOTICE
from aqlib.store.exports import write_csv

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

DOTS_PER_INCH = 130
# A report has its own style sheet. These colours suit JupyterLab's light and dark themes.
NOTEBOOK_STYLE = """<style>
.answer, p.warning { padding: .5em 1em; border-left: 4px solid #0072b2; background: #0072b21a }
p.warning { border-color: #e69f00; background: #e69f001a }
.answer .headline, .answer .synthetic, p.caption, .numbers dd { font-weight: 600 }
.scroll table td:not(.number), .scroll table th:not(.number) { text-align: left }
dl.numbers { display: flex; flex-wrap: wrap; gap: 1em 3em }
dl.numbers dt, dl.numbers dd { float: none; width: auto; margin: 0 }
</style>"""
_LABEL_INCHES = 0.1


class Page:
    """Shows a notebook's results. A `Step` has one, as `step.page`."""

    def __init__(self, *, is_synthetic: bool = False, attachments: Path | None = None) -> None:
        self._is_synthetic = is_synthetic
        self._attachments = attachments
        self._folded: list[str] | None = None

    def answer(self, headline: str, *details: str) -> None:
        """Show the finding that opens the page. The report's index repeats it."""
        details = tuple(filter(None, details))
        label = paragraph(SYNTHETIC_NOTICE, "synthetic") if self._is_synthetic else ""
        lines = paragraph(headline, "headline") + "".join(map(paragraph, details))
        style = NOTEBOOK_STYLE if self._attachments is None else ""
        bundle = {
            "text/html": f'{style}<div class="answer">{lines}{label}</div>',
            FINDING_TYPE: {"headline": headline, "details": details},
        }
        display(bundle, raw=True)

    def text(self, *sentences: str) -> None:
        """Show a paragraph."""
        self._show(paragraph(" ".join(filter(None, sentences))))

    def warning(self, *sentences: str) -> None:
        """Show a paragraph that the reader must not miss; nothing if it is empty."""
        if any(sentences):
            self._show(paragraph(" ".join(filter(None, sentences)), "warning"))

    def heading(self, title: str) -> None:
        """Show a subheading that comes from the data."""
        self._show(f'<h3 class="tex2jax_ignore mathjax_ignore">{escape(title)}</h3>')

    def numbers(self, values: Mapping[str, object]) -> None:
        """Show a row of key numbers, by their labels."""
        tiles = "".join(
            f"<div><dt>{escape(label)}</dt><dd>"
            f"{escape(f'{value:,}' if pd.api.types.is_number(value) else str(value))}</dd></div>"
            for label, value in values.items()
        )
        self._show(f'<dl class="numbers">{tiles}</dl>')

    def table(
        self,
        rows: pd.DataFrame,
        caption: str,
        *,
        columns: Mapping[str, str] | None = None,
        formats: Mapping[str, Format] | None = None,
        tones: Mapping[str, str] | None = None,
        max_rows: int = 20,
        empty: str = "There are none.",
    ) -> None:
        """Show a table, or the sentence `empty`. A longer one is cut short and linked as CSV.

        `columns` picks and labels columns, `formats` spells them (as "{:.1%}"), and `tones` marks
        cells "good", "warn" or "bad" by their text.
        """
        if rows.empty:
            self.text(empty)
            return
        if any(name is not None for name in rows.index.names):
            rows = rows.reset_index()
        rows = rows[list(columns)] if columns else rows
        html = table_html(rows.head(max_rows), columns, formats, tones, caption)
        if len(rows) > max_rows:
            link = self._attach(rows, caption)
            html += f'<p class="cut">The first {max_rows} of {len(rows):,} rows.{link}</p>'
        self._show(html)

    def figure(
        self, drawn: Axes | Figure | None, alt: str, *, empty: str = "There is nothing to draw."
    ) -> None:
        """Show a figure with `alt` as its alt text and caption; for None, the sentence `empty`."""
        if drawn is None:
            self.text(empty)
            return
        from matplotlib import pyplot
        from matplotlib.backends.backend_agg import FigureCanvasAgg
        from matplotlib.layout_engine import ConstrainedLayoutEngine
        from PIL import Image

        from aqlib.report.theme import BAD, figure_of

        whole = figure_of(drawn)
        if self._is_synthetic:
            whole.text(0.998, 0.004, "Synthetic data", ha="right", va="bottom", size=7, color=BAD)
            if isinstance(layout := whole.get_layout_engine(), ConstrainedLayoutEngine):
                strip = _LABEL_INCHES / whole.get_figheight()
                layout.set(rect=(0, strip, 1, 1 - strip))
        pyplot.close(whole)
        whole.set(dpi=DOTS_PER_INCH, facecolor="white")
        # savefig would draw a laid-out figure twice.
        pixels, size = FigureCanvasAgg(whole).print_to_buffer()
        png = io.BytesIO()
        Image.frombytes("RGBA", size, pixels).convert("RGB").save(png, "png", compress_level=3)
        self._show(
            f'<figure><img alt="{escape(alt)}" style="max-width:100%" '
            f'width="{round(size[0] / DOTS_PER_INCH * 104)}" '
            f'src="data:image/png;base64,{base64.b64encode(png.getvalue()).decode()}">'
            f"<figcaption>{paragraph(alt)}</figcaption></figure>"
        )

    @contextmanager
    def folded(self, summary: str) -> Iterator[None]:
        """Fold the blocks shown inside the `with` under one line that opens on a click."""
        outer, inner = self._folded, list[str]()
        self._folded = inner
        try:
            yield
        finally:
            self._folded = outer
        self._show(f"<details><summary>{escape(summary)}</summary>{''.join(inner)}</details>")

    def _show(self, html: str) -> None:
        if self._folded is None:
            display({"text/html": html}, raw=True)
        else:
            self._folded.append(html)

    def _attach(self, rows: pd.DataFrame, caption: str) -> str:
        if self._attachments is None:
            return ""
        self._attachments.mkdir(exist_ok=True)
        words = "_".join(re.findall("[a-z0-9]+", caption.lower())[:5])[:40]
        name = f"{len(list(self._attachments.iterdir())) + 1}_{words}.csv"
        mixed = {column: "str" for column in rows if rows[column].dtype == object}
        write_csv(rows.astype(mixed), self._attachments / name)
        return f' <a href="{ATTACHMENTS}/{name}" download>All rows as CSV</a>'
