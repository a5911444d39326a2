"""Sheets of Excel and OpenDocument workbooks as CSV, so that one reader serves both."""

import csv
import datetime as dt
import io
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO

from python_calamine import CalamineError, CalamineWorkbook

from aqlib.io import limits
from aqlib.io.sources import Source


def sheet_names(stream: IO[bytes], source: Source) -> list[str]:
    """List a workbook's sheets."""
    with _workbook(stream, source, verify=True) as workbook:
        return workbook.sheet_names


def sheet_as_csv(stream: IO[bytes], source: Source) -> bytes:
    """Return the source's sheet with one line per row, so that lines are row numbers."""
    with _workbook(stream, source) as workbook:
        sheet = workbook.get_sheet_by_name(source.sheet or "", load_merged_cells=False)
        if (sheet.total_height + 1) * (sheet.total_width + 1) > limits.MAX_SHEET_CELLS:
            raise source.error(
                f"the sheet spans over {limits.MAX_SHEET_CELLS:,} cells, the limit. Delete any "
                "stray cell far from the table, or save it as CSV."
            )
        rows = sheet.to_python(skip_empty_area=False)
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows([_spell(cell) for cell in row] for row in rows)
    return text.getvalue().encode()


@contextmanager
def _workbook(
    stream: IO[bytes], source: Source, verify: bool = False
) -> Iterator[CalamineWorkbook]:
    content = io.BytesIO(stream.read(limits.MAX_WHOLE_FILE_BYTES))
    try:
        if zipfile.is_zipfile(content):
            archive = zipfile.ZipFile(content)
            if sum(member.file_size for member in archive.infolist()) > limits.MAX_WHOLE_FILE_BYTES:
                raise source.error("the workbook unpacks to over the 1 GB limit. Save it as CSV.")
            # Calamine ignores checksums, and would give a damaged sheet's wrong cells.
            if verify and (damaged := archive.testzip()):
                raise zipfile.BadZipFile(damaged)
        content.seek(0)
        yield CalamineWorkbook.from_filelike(content)
    except (CalamineError, OSError, RuntimeError, ValueError) as error:
        raise source.error(f"the workbook cannot be read ({error}). Save it again.") from None


def _spell(cell: object) -> str:
    if isinstance(cell, float):
        return f"{cell:.15g}"
    if isinstance(cell, dt.datetime):
        # Spreadsheets keep times as fractions of a day, a few microseconds off.
        half = dt.timedelta(milliseconds=500)
        return (min(cell, dt.datetime.max - half) + half).isoformat(" ", "seconds")
    if isinstance(cell, dt.timedelta):
        minutes, seconds = divmod(round(cell.total_seconds()), 60)
        return f"{minutes // 60:02}:{minutes % 60:02}:{seconds:02}"
    return " ".join(str(cell).splitlines())
