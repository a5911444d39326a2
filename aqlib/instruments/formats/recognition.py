"""The table of formats, and the reading of one file by whichever of them it is."""

import itertools
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from fnmatch import fnmatchcase
from functools import lru_cache
from typing import Any, NamedTuple

from aqlib.config.instruments import InstrumentSettings
from aqlib.errors import InputError
from aqlib.instruments.formats import (
    black_carbon,
    composition,
    joining,
    mass,
    scattering,
    sizers,
    taiwan,
)
from aqlib.instruments.formats.dates import UnsettledDates
from aqlib.instruments.formats.document import Document, Heading, first_lines, heading_of
from aqlib.instruments.formats.recording import Recording
from aqlib.instruments.formats.rows import stamp_columns
from aqlib.instruments.options import options_for
from aqlib.io import Source, limits

# Western text is tried first, because Big5 would take "µm" for a Chinese character.
CODE_PAGES = (("cp1252", "iso-8859-1"), ("big5",))


class Format(NamedTuple):
    """A layout: the instruments that write it, the test of one line that shows it, its reader."""

    instruments: tuple[str, ...]
    matches: Callable[[Heading], bool]
    read: Callable[[Document], list[Recording]]
    has_header: bool = True
    is_daily: bool = False
    """Its files come in hundreds, and like ones can be read as one."""


FORMATS = (
    Format(("AE33", "AE43"), black_carbon.is_ae33_dump, black_carbon.read_ae33_dump, False),
    Format(("AE33",), black_carbon.is_ae33_daily, black_carbon.read_ae33_daily, is_daily=True),
    Format(("BC1054",), black_carbon.is_bc1054, black_carbon.read_bc1054),
    Format(("AE43", "AE33"), black_carbon.is_ae43, black_carbon.read_ae43),
    Format(("MA350",), black_carbon.is_microaeth, black_carbon.read_microaeth),
    Format(("SMPS", "APS"), sizers.is_aim, sizers.read_aim, is_daily=True),
    Format(("GRIMM",), sizers.is_grimm, sizers.read_grimm),
    Format(("NEPH",), scattering.is_tsi, scattering.read_tsi, False),
    Format(("Aurora",), scattering.is_aurora, scattering.read_aurora),
    Format(("TEOM",), mass.is_teom, mass.read_teom),
    Format(("BAM1020",), mass.is_bam, mass.read_bam),
    Format(("OCEC",), composition.is_ocec, composition.read_ocec),
    Format(("Xact",), composition.is_xact, composition.read_xact),
    Format(("Xact",), composition.is_xact_sample, composition.read_xact_sample),
    Format(("IGAC",), composition.is_ion_table, composition.read_ion_table),
    Format(("EPA",), taiwan.is_taiwan, taiwan.read_taiwan),
    Format(("VOC",), composition.is_voc_table, composition.read_voc_table),
)
# A table of species that we do not know is read only when the caller says that it holds VOCs.
ANY_TABLE = Format(
    ("VOC",),
    lambda line: len(line.cells) > 1 and stamp_columns(line) is not None,
    composition.read_voc_table,
)


@dataclass(frozen=True)
class FileReading:
    """What became of one file."""

    file: str
    outcome: str
    recordings: tuple[Recording, ...] = ()
    note: str = ""


Opened = tuple[Format, list[Document]]


def read_files(
    sources: Sequence[Source],
    settings: InstrumentSettings,
    instrument: str | None = None,
    is_lean: bool = False,
) -> list[FileReading]:
    """Read files of any known format. Only dates that need a setting raise an error.

    `is_lean` is for readings that will stay in memory: see `Recording.lean`.
    """
    readings = []
    opened = (_open(source, CODE_PAGES[0], settings, instrument) for source in sources)
    # A file that is like no other gets a key that equals no other.
    for _, run in itertools.groupby(opened, key=lambda each: _likeness(each) or object()):
        readings += _read_run(list(run), settings, instrument, is_lean)
    for place, (source, reading) in enumerate(zip(sources, readings, strict=True)):
        if reading.outcome in ("not recognised", "refused"):
            again = _read(_open(source, CODE_PAGES[1], settings, instrument), settings, instrument)
            readings[place] = again if again.outcome in ("read", "another instrument") else reading
    return readings


def _likeness(opened: Opened | FileReading) -> object | None:
    if isinstance(opened, FileReading) or not opened[0].is_daily or len(opened[1]) > 1:
        return None
    return joining.likeness(opened[1][0])


def _read_run(
    run: list[Any], settings: InstrumentSettings, instrument: str | None, is_lean: bool
) -> list[FileReading]:
    if len(run) > 1:
        exports = [documents[0] for _, documents in run]
        if recordings := joining.read_joined(exports, run[0][0].read, is_lean):
            return [_outcome([each], settings, instrument) for each in recordings]
    return [_read(opened, settings, instrument) for opened in run]


def _open(
    source: Source,
    code_pages: tuple[str, ...],
    settings: InstrumentSettings,
    instrument: str | None,
) -> Opened | FileReading:
    """Return a file's format and exports, or why there is nothing to read."""
    source = replace(source, code_pages=code_pages)
    try:
        blocks = source.blocks()
        text = next(blocks, b"").replace(b"\0", b"")
        found = _recognise(source, text, instrument)
        if found is None:
            return FileReading(source.name, "not recognised" if text.strip() else "empty")
        layout, document = found
        if instrument and instrument not in layout.instruments:
            return FileReading(source.name, "another instrument")
        exports = _exports(layout, document, _rest(source, blocks))
        return layout, [_with_date_order(export, layout, settings) for export in exports]
    except InputError as error:
        if "it is not text" in str(error):
            return FileReading(source.name, "not recognised", note="It is not text.")
        return FileReading(source.name, "refused", note=str(error))


def _read(
    opened: Opened | FileReading, settings: InstrumentSettings, instrument: str | None
) -> FileReading:
    if isinstance(opened, FileReading):
        return opened
    layout, documents = opened
    try:
        recordings = [each for document in documents for each in layout.read(document)]
    except UnsettledDates:
        raise
    except InputError as error:
        return FileReading(documents[0].source.name, "refused", note=str(error))
    return _outcome(recordings, settings, instrument)


def _outcome(
    recordings: Sequence[Recording], settings: InstrumentSettings, instrument: str | None
) -> FileReading:
    file = recordings[0].file
    wanted = tuple(_labelled(r, settings) for r in recordings if instrument in (None, r.instrument))
    if not wanted:
        return FileReading(file, "another instrument")
    if any(map(len, wanted)):
        return FileReading(file, "read", wanted)
    for line, fault in wanted[0].damaged[:1]:
        return FileReading(file, "refused", wanted, f"{file}, line {line}: {fault}")
    return FileReading(file, "no rows", wanted)


@lru_cache(maxsize=512)
def _format_of(line: Heading) -> Format | None:
    return next((layout for layout in FORMATS if layout.matches(line)), None)


def _recognise(
    source: Source, text: bytes, instrument: str | None = None
) -> tuple[Format, Document] | None:
    lines: list[Heading] = []
    fallback = None
    for _, end, written in first_lines(text):
        line = heading_of(written)
        layout = _format_of(line)
        if layout or (instrument == "VOC" and not fallback and ANY_TABLE.matches(line)):
            document = Document(source, tuple(lines), line, text[end:], len(lines) + 1)
            if layout:
                return layout, document
            fallback = ANY_TABLE, document
        lines.append(line)
    return fallback


def _rest(source: Source, blocks: Iterator[bytes]) -> bytes:
    rest = bytearray()
    for block in blocks:
        rest += block.replace(b"\0", b"")  # What a power cut leaves on a memory card.
        if len(rest) > limits.MAX_WHOLE_FILE_BYTES:
            raise source.error("it is over the 1 GB limit for an instrument file. Split it.")
    return bytes(rest)


def _exports(layout: Format, document: Document, rest: bytes) -> Iterator[Document]:
    """Split exports that were joined into one file: each has its own header and preamble."""
    body, start = document.body + rest, 0
    heading = document.heading
    opening = b"\n" + heading.text[:12].encode()
    titles = [line.cells[0] for line in document.preamble if line.cells]
    # Looking for one letter is many times faster, and rows of numbers seldom hold it.
    can_repeat = layout.has_header and not heading.text[:1].isdigit() and opening[1:2] in body
    while can_repeat and (header_at := body.find(opening, start)) >= 0:
        title_at = body.rfind(titles[0].encode(), start, header_at) if titles else -1
        cut = body.rfind(b"\n", 0, title_at) + 1 if title_at >= 0 else header_at + 1
        end = body.find(b"\n", header_at + 1) + 1 or len(body)
        found = _recognise(document.source, body[max(cut, start) : end])
        if found is None or found[0] != layout:
            break
        yield replace(document, body=body[start:cut])
        line = document.line + body.count(b"\n", start, end - 1) + 1
        following = found[1]
        preamble = following.preamble or document.preamble
        document = replace(following, line=line, preamble=preamble)
        start = end
    yield replace(document, body=body[start:])


def _with_date_order(document: Document, layout: Format, settings: InstrumentSettings) -> Document:
    is_aps = document.heading.has("(aerodynamic|stokes)diameter")
    name = "APS" if is_aps else layout.instruments[0]
    order = (
        options_for(settings, name).date_order if settings.by_instrument else settings.date_order
    )
    return replace(document, date_order=order)


def _labelled(recording: Recording, settings: InstrumentSettings) -> Recording:
    for pattern, serial in settings.serials.items():
        if fnmatchcase(recording.file, pattern):
            return replace(recording, serial=serial)
    return recording
