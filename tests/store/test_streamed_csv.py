import io

import pandas as pd
import pyarrow as pa
from hypothesis import given
from hypothesis import strategies as st
from pyarrow import csv

import aqlib
from aqlib.store import write_csv


def test_a_table_in_pieces_exports_in_order_with_the_mark_that_its_last_piece_needs(workspace):
    tables = aqlib.Workspace(workspace)
    tables.save("t", [pd.DataFrame({"name": [name], "x": [1.5]}) for name in ("b", "=a", "é")])
    text = (tables.location.data / "csv" / "t.csv").read_text(encoding="utf-8")
    assert text == '\ufeffname,x\n"b",1.5\n"\'=a",1.5\n"é",1.5\n'


def test_a_table_without_text_or_rows(workspace):
    tables = aqlib.Workspace(workspace)
    for values, expected in (([2], "x\n2\n"), ([], "x\n")):
        tables.save("t", pd.DataFrame({"x": values}))
        assert (tables.location.data / "csv" / "t.csv").read_text() == expected


def test_an_export_that_was_edited_is_not_copied_from(workspace):
    tables = aqlib.Workspace(workspace)
    path = tables.location.data / "csv" / "t.csv"
    tables.save("t", [pd.DataFrame({"x": [1]}), pd.DataFrame({"x": [2]})])
    path.write_text("x\n7\n2\n")
    tables.save("t", [pd.DataFrame({"x": [n]}) for n in (30, 1, 2)])
    assert path.read_text() == "x\n30\n1\n2\n"


@given(
    st.lists(
        st.tuples(
            st.none() | st.text('ab,"\n\r é', min_size=1).map("x".__add__),
            st.none() | st.floats(allow_nan=False),
            st.none() | st.integers(-(2**63), 2**63 - 1),
            st.none() | st.booleans(),
            st.none() | st.dates(),
        ),
        min_size=1,
    )
)
def test_rows_are_spelled_as_arrows_own_writer_spells_them(tmp_path_factory, records):
    kinds = (pa.string(), pa.float64(), pa.int64(), pa.bool_(), pa.date32())
    rows = pa.table([*map(pa.array, zip(*records, strict=True), kinds)], list("abcde"))
    path, expected = tmp_path_factory.getbasetemp() / "spelled.csv", io.BytesIO()
    write_csv(rows, path)
    csv.write_csv(rows, expected, csv.WriteOptions(include_header=False))
    assert path.read_bytes().partition(b"\n")[2] == expected.getvalue()
