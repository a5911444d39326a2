"""An export's cells as text or floats. A word among numbers goes to a column of its own."""

from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from aqlib.instruments.formats.recording import TEXT_SUFFIX
from aqlib.io import Cells
from aqlib.io.cells import Conventions

# A mark that cannot separate thousands.
FRACTION = r"^\s*[-+]?(0{0}\d+|\d+{0}(\d\d?|\d{{4,}})|\d[\d{1}\p{{Zs}}]{{3,}}{0}\d+)\s*$"
DECIMAL_MARKS = FRACTION.format(",", "."), FRACTION.format(r"\.", ",")
GROUPED = r"^\s*[-+]?\d{1,3}((\.\d{3})+,|(,\d{3})+\.)\d+\s*$"


def typed_columns(cells: Cells, texts: frozenset[str]) -> dict[str, pa.Array]:
    """Return the `texts` trimmed, and every other column as floats."""
    columns = dict(cells.columns)
    for name in texts:
        written = pc.utf8_trim_whitespace(columns[name].dictionary)
        columns[name] = pc.if_else(pc.equal(written, ""), None, written).take(columns[name].indices)
    spelled = [name for name in columns if name not in texts]
    if not spelled or columns[spelled[0]].type != pa.string():
        return columns
    # As one column, so that any cell of the file can show its decimal mark.
    stacked = pa.concat_arrays([columns[name] for name in spelled]).dictionary_encode()
    together = replace(cells, columns={"all": stacked}, lines=np.tile(cells.lines, len(spelled)))
    if _has_both_marks(stacked.dictionary):
        grouped = stacked.dictionary.filter(pc.match_substring_regex(stacked.dictionary, GROUPED))
        if len(grouped):
            raise cells.source.error(
                f"it has both decimal marks, and {grouped[0].as_py()!r} has one between thousands "
                "too, so 1.234 could be either. Save it with one decimal mark."
            )
        values = np.array([_by_its_own_mark(cells, name) for name in spelled])
    else:
        values = together.numbers("all", sentinels=(), on_error="missing").reshape(len(spelled), -1)
    is_word = np.isnan(values) & ~together.is_missing("all").reshape(values.shape)
    for name, numbers, words in zip(spelled, values, is_word, strict=True):
        if words.any():
            trimmed = pc.utf8_trim_whitespace(columns[name])
            columns[name + TEXT_SUFFIX] = pc.if_else(words, trimmed, None)
        columns[name] = pa.array(numbers, from_pandas=True)
    return columns


def _has_both_marks(written: pa.Array) -> bool:
    return all(pc.any(pc.match_substring_regex(written, mark)).as_py() for mark in DECIMAL_MARKS)


def _by_its_own_mark(cells: Cells, name: str) -> np.ndarray:
    """Read a column of a file that has both marks. A doubtful one, as in 1,234, is a decimal."""
    written = cells.columns[name]
    if _has_both_marks(written):
        written = pc.replace_substring_regex(written, r"^(\s*[-+]?\d+),([^.,]+)$", r"\1.\2")
    alone = replace(cells, columns={name: written}, conventions=Conventions(";"))
    return alone.numbers(name, sentinels=(), on_error="missing")
