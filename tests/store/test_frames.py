import datetime as dt

import pandas as pd
import pyarrow as pa
from hypothesis import given
from hypothesis import strategies as st

from aqlib.store.frames import stacked_frame, to_frame

KINDS = {
    pa.string(): st.text("aé ", max_size=2),
    pa.int64(): st.integers(-(2**63), 2**63 - 1),
    pa.float64(): st.floats(),
    pa.bool_(): st.booleans(),
    pa.timestamp("us", "UTC"): st.datetimes(dt.datetime(1900, 1, 1), dt.datetime(2100, 1, 1)),
    pa.date32(): st.dates(dt.date(1900, 1, 1), dt.date(2100, 1, 1)),
}
SCHEMA = pa.schema((str(kind), kind) for kind in KINDS)
ROW = st.fixed_dictionaries({str(kind): st.none() | cells for kind, cells in KINDS.items()})


@given(st.lists(st.lists(ROW, max_size=3), min_size=1, max_size=3), st.integers(0, 2))
def test_stacked_parts_equal_arrows_conversion_of_the_whole(lots, spare_rows):
    parts = [pa.Table.from_pylist(rows, SCHEMA) for rows in lots]
    whole = pa.concat_tables(parts)
    stacked = stacked_frame(SCHEMA, parts, len(whole) + spare_rows)
    pd.testing.assert_frame_equal(stacked, to_frame(whole))
