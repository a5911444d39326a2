"""Saved replies of the AQS API, presented as cells so that they are read as a CSV would be."""

import json
from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import Any

import numpy as np
import pyarrow as pa

from aqlib.aqs.formats import DATE_ORDER_SETTING, ReadOptions
from aqlib.io.cells import Cells, Conventions
from aqlib.io.delimited import match_header
from aqlib.io.sources import Source


def is_json(source: Source) -> bool:
    """Tell whether a file starts as JSON does."""
    return source.head.lstrip().startswith(("{", "["))


def reply_cells(
    source: Source,
    columns: Mapping[str, Sequence[str]],
    required: Collection[str],
    options: ReadOptions,
) -> Iterator[Cells]:
    """Yield the records, numbered from 1, as one block; none if there is no record."""
    if not (records := _records(source)):
        return
    keys = tuple(sorted(set[str]().union(*records)))
    if not (header := match_header(source, keys, columns, required)):
        raise source.error(f"its records lack one of {', '.join(required)}. Download it again.")
    headings = {name: keys[field] for name, field in header.positions.items()}
    texts = {
        name: pa.array(
            ["" if record.get(key) is None else str(record[key]) for record in records]
        ).dictionary_encode()
        for name, key in headings.items()
    }
    conventions = Conventions(",", options.date_order, DATE_ORDER_SETTING)
    yield Cells(source, texts, headings, np.arange(1, len(records) + 1), conventions)


def _records(source: Source) -> list[dict[str, Any]]:
    try:
        reply = json.loads(source.text())
    except ValueError as error:
        raise source.error(
            f"the JSON is truncated or damaged ({error}). Download it again."
        ) from None
    try:
        summary = {} if isinstance(reply, list) else (reply.get("Header") or [{}])[0]
        records = [dict(record) for record in (reply if isinstance(reply, list) else reply["Data"])]
        status, stated = str(summary.get("status", "")), summary.get("rows", len(records))
    except (KeyError, TypeError, ValueError, AttributeError):
        status, stated, records = "Failed", 0, []
    if status.startswith("Fail"):
        raise source.error("it is a failed or damaged reply from the AQS API. Download it again.")
    if str(stated).removesuffix(".0") != str(len(records)):
        raise source.error(f"it has {len(records)} of {stated} records. Download it again.")
    return records
