"""Read like files as one. A daily file has too few rows to repay the set-up of each column."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from aqlib.errors import InputError
from aqlib.instruments.formats.black_carbon import AE_SERIAL
from aqlib.instruments.formats.document import Document
from aqlib.instruments.formats.recording import TEXT_SUFFIX, Recording, Status
from aqlib.instruments.formats.rows import trimmed

MAX_JOINED_BYTES = 1 << 20
# Preamble lines that name the file and say nothing of how to read it.
FILE_LABELS = ("samplefile", "sampledata", "datasetname")


def likeness(document: Document) -> object | None:
    """Return what files must share to be read as one, or None if this one must be read alone."""
    is_small = len(document.body) <= MAX_JOINED_BYTES and document.body.endswith(b"\n")
    if not (is_small and document.preamble and document.body[:99].lstrip()[:1].isdigit()):
        return None
    settings = (
        line.text for line in document.preamble if "".join(line.keys[:1]) not in FILE_LABELS
    )
    named = AE_SERIAL.findall(document.source.name)
    return document.heading.text, *named, *settings


def read_joined(
    documents: Sequence[Document], read: Callable[[Document], list[Recording]], is_lean: bool
) -> list[Recording] | None:
    """Return each document's recording, or None if anything is amiss and needs its own file."""
    parts = [trimmed(document)[0] for document in documents]
    n_lines = [np.count_nonzero(np.frombuffer(part.body, np.uint8) == 10) for part in parts]
    before = np.r_[0, np.cumsum(n_lines)]
    joined = replace(
        parts[0],
        body=b"".join(part.body for part in parts),
        line=0,
        parts=tuple(zip(before[:-1], parts, strict=True)),
    )
    try:
        (whole,) = read(joined)
    except InputError:
        return None
    has_words = any(name.endswith(TEXT_SUFFIX) for name in whole.raw.schema.names)
    if whole.damaged or has_words or len(whole) != before[-1]:
        return None
    whole = whole.lean() if is_lean else whole
    return [
        replace(
            whole,
            file=part.source.name,
            stamps=whole.stamps[start:end],
            lines=np.arange(end - start) + part.line + 1,
            raw=whole.raw.slice(start, end - start),
            values=whole.values[:, start:end],
            status=Status(whole.status.codes[start:end], whole.status.texts),
            seconds=None if whole.seconds is None else whole.seconds[start:end],
            offsets=None if whole.offsets is None else whole.offsets[start:end],
            notes=[note],
        )
        for part, start, end, note in zip(parts, before, before[1:], whole.notes, strict=False)
    ]
