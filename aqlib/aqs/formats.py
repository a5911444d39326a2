"""What every format's parser takes and gives."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any

import pyarrow as pa

from aqlib.config.base import DateOrder
from aqlib.io import Cells, Header, Source, limits, read_cells

TEXT = pa.dictionary(pa.int32(), pa.string())
UNSTATED_DURATION = 0
DATE_ORDER_SETTING = "air.date_order"
# These rows shrink as they are split, and each block has a fixed cost in every later stage.
BLOCK_BYTES = 24 * limits.MB

# A parser may leave out the nullable columns. They mean what they do in pollutant_observations.
ROW_SCHEMA = pa.schema(
    [
        pa.field("aqsid", TEXT, nullable=False),
        pa.field("parameter_code", TEXT, nullable=False),
        pa.field("poc", pa.int16(), nullable=False),
        pa.field("datetime", pa.timestamp("s"), nullable=False),
        pa.field("value", pa.float64(), nullable=False),  # In source_units; NaN if voided.
        pa.field("source_units", TEXT, nullable=False),
        pa.field("duration_minutes", pa.int32(), nullable=False),
        pa.field("statistic", TEXT, nullable=False),
        pa.field("is_regulatory", pa.bool_(), nullable=False),
        pa.field("data_source", TEXT, nullable=False),
        pa.field("rank", pa.int8(), nullable=False),  # In a conflict the lowest wins.
        pa.field("line", pa.int32(), nullable=False),
        ("n_values", pa.int32()),
        ("day_mean", pa.float64()),
        ("mdl", pa.float64()),
        ("method_code", TEXT),
        ("qualifiers", TEXT),
        ("null_code", TEXT),
        ("revised", pa.timestamp("s")),
    ]
)


@dataclass(frozen=True)
class ReadOptions:
    """What a file may leave unsaid."""

    date_order: DateOrder | None = None
    utc_offset_hours: float | None = None

    def cells(self, source: Source, header: Header) -> Iterator[Cells]:
        """Yield a table's rows, with this order of day and month."""
        return read_cells(
            source,
            header,
            date_order=self.date_order,
            date_order_setting=DATE_ORDER_SETTING,
            block_bytes=BLOCK_BYTES,
        )


@dataclass
class Block:
    """Some of a file's rows, and an account of the rest of them."""

    rows: pa.Table
    set_aside: dict[str, int] = field(default_factory=dict)
    """How many rows were not measurements, by reason."""
    facts: list[tuple[str, str, Any, int]] = field(default_factory=list)
    """(id, fact, value, rows that say so). A site's facts are site_name, county_name,
    coordinates and utc_offset_hours; a parameter's is pollutant_name."""


@dataclass(frozen=True)
class Format:
    """A recognised file: the format's name, and the parser bound to that file."""

    name: str
    blocks: Callable[[ReadOptions], Iterator[Block]]
    is_unscreened: bool = False
    """A raw feed, in which an impossible value is a sensor's fault and not a wrong unit."""
