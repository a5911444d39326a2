"""Text and tables as HTML in which data stay text."""

from collections.abc import Callable, Iterable, Mapping
from html import escape
from typing import Any

import numpy as np
import pandas as pd

Format = str | Callable[[Any], str]
MISSING = "–"


def count(number: float, noun: str, plural: str | None = None) -> str:
    """Spell a count with its noun.

    >>> count(1, "site"), count(1200, "county", "counties")
    ('1 site', '1,200 counties')
    """
    return f"{number:,.0f} {noun if number == 1 else plural or noun + 's'}"


def date(day: pd.Timestamp) -> str:
    """Spell a day in English, whatever the machine's language.

    >>> date(pd.Timestamp("2025-01-02"))
    '2 January 2025'
    """
    return f"{day.day} {day.month_name()} {day.year}"


def period(days: pd.Series) -> str:
    """Spell the first and the last of some days."""
    return f"{date(days.min())} to {date(days.max())}"


def significant(number: float, digits: int = 3, *, signed: bool = False) -> str:
    """Spell a number to a few significant digits, never with an exponent.

    >>> significant(0.000012345), significant(12345.6), significant(2, 2, signed=True)
    ('0.0000123', '12,300', '+2.0')
    """
    if number == 0 or not np.isfinite(number):
        return "0" if number == 0 else MISSING
    rounded = float(f"{number:.{digits}g}")
    places = max(digits - 1 - int(np.floor(np.log10(abs(rounded)))), 0)
    return f"{rounded:{'+' if signed else ''},.{places}f}"


def listing(names: Iterable[object], most: int = 4) -> str:
    """Join names for a sentence.

    >>> listing("abc"), listing("abcd", most=2)
    ('a, b and c', 'a, b and 2 more')
    """
    items = [str(name) for name in names]
    if len(items) > most:
        items = [*items[:most], f"{len(items) - most:,} more"]
    return " and ".join(filter(None, [", ".join(items[:-1]), *items[-1:]]))


def paragraph(text: str, style: str = "") -> str:
    """Return text as a paragraph. The class keeps JupyterLab from reading $ as mathematics."""
    return f'<p class="tex2jax_ignore mathjax_ignore {style}">{escape(text)}</p>'


def table_html(
    rows: pd.DataFrame,
    labels: Mapping[str, str] | None = None,
    formats: Mapping[str, Format] | None = None,
    tones: Mapping[str, str] | None = None,
    caption: str = "",
) -> str:
    """Return every row as a table. `tones` marks cells "good", "warn" or "bad" by their text."""
    headings, columns = [], []
    for name, values in rows.items():
        is_number = pd.api.types.is_numeric_dtype(values) and not pd.api.types.is_bool_dtype(values)
        style = "number" if is_number else ""
        label = (labels or {}).get(str(name), str(name))
        headings.append(f'<th scope="col" class="{style}">{escape(label)}</th>')
        spell = (formats or {}).get(str(name)) or _default_format(str(name), values)
        spell = spell.format if isinstance(spell, str) else spell
        texts = [MISSING if _is_missing(value) else spell(value) for value in values]
        if not is_number:
            longest = max(map(len, texts), default=0)
            style = "short" if longest <= 19 else "long" if longest > 45 else "medium"
        columns.append(
            [f'<td class="{(tones or {}).get(text, style)}">{escape(text)}</td>' for text in texts]
        )
    body = "\n".join(f"<tr>{''.join(cells)}</tr>" for cells in zip(*columns, strict=True))
    return (
        (paragraph(caption, "caption") if caption else "")
        + '<div class="scroll tex2jax_ignore mathjax_ignore"><table>'
        f"<thead><tr>{''.join(headings)}</tr></thead><tbody>{body}</tbody></table></div>"
    )


def _is_missing(value: Any) -> bool:
    return pd.api.types.is_scalar(value) and pd.isna(value)


def _default_format(name: str, values: pd.Series) -> Format:
    if pd.api.types.is_bool_dtype(values):
        return lambda value: "yes" if value else "no"
    if pd.api.types.is_datetime64_any_dtype(values):
        has_times = (values.dropna() != values.dropna().dt.normalize()).any()
        return "{:%Y-%m-%d %H:%M}" if has_times else "{:%Y-%m-%d}"
    if not pd.api.types.is_numeric_dtype(values):
        return str
    numbers = values.dropna().to_numpy(float)
    numbers = np.abs(numbers[np.isfinite(numbers)])
    if (numbers == numbers.round()).all():
        return "{:.0f}" if name.lower().endswith(("year", "line")) else "{:,.0f}"
    # Three significant digits for the column's typical value.
    typical = np.median(numbers[numbers > 0])
    return f"{{:,.{int(np.clip(2 - np.floor(np.log10(typical)), 0, 6))}f}}"
