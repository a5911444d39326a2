import csv
import json

import pandas as pd
import pyarrow as pa
import pytest

from aqlib import Column, InputError, Table, Workspace
from aqlib.io import atomic
from aqlib.store.table import TableError

READINGS = Table(
    "readings",
    "Test readings.",
    [
        Column("site", "text", required=True),
        Column("day", "date"),
        Column("value", "float"),
        Column("is_valid", "bool"),
        Column("group", "text"),
    ],
    key=["site", "day"],
    partition_by=["group"],
    csv=True,
)
ROWS = pd.DataFrame(
    {
        "site": ["001", "002", "002"],
        "day": pd.to_datetime(["2024-01-01", "2024-01-01", "2024-01-02"]).as_unit("us"),
        "value": [1.5, None, -3.0],
        "is_valid": pd.array([True, None, False]),
        "group": ["../a=b", "PM2.5", "PM2.5"],
    }
)


@pytest.fixture
def ws(workspace):
    (workspace / "data/raw/air").mkdir(parents=True)
    (workspace / "data/raw/air/own.csv").write_text("a\n")
    opened = Workspace(workspace)
    opened.save(READINGS, ROWS[::-1])
    return opened


def test_rows_come_back_sorted_and_typed(ws):
    pd.testing.assert_frame_equal(ws.table("readings"), ROWS)


def test_other_tools_read_the_hive_folders(ws):
    found = pd.read_parquet(ws.location.store / "readings")
    assert found["group"].astype(str).tolist() == ROWS["group"].tolist()
    assert {path.name for path in ws.location.store.iterdir()} == {"readings", "_store.json"}


def test_filters_and_sql(ws):
    assert len(ws.table("readings", site="002", group=["PM2.5"])) == 2
    assert ws.table("readings", day=slice("2024-01-02", None))["value"].tolist() == [-3]
    assert ws.table("readings", site="' or 1=1 --").empty
    assert ws.sql("select count(value) n from readings where site = ?", ["002"])["n"][0] == 1
    with pytest.raises(InputError, match="in quotes"):
        ws.table("readings", site=2)
    with pytest.raises(InputError, match="Did you mean 'value'"):
        ws.table("readings", valeu=2)


def test_a_missing_table_names_its_notebook(ws):
    with pytest.raises(InputError, match=r"air/20_daily\.ipynb makes it"):
        ws.sql("select * from pollutant_daily")


@pytest.mark.parametrize(
    ("rows", "fault"),
    [
        (pd.concat([ROWS, ROWS]), "repeat a key"),
        ([ROWS, ROWS[1:2]], "another batch"),
        (ROWS.drop(columns="value"), "missing columns"),
        (ROWS.assign(site=[1, 2, 3]), "expected text"),
        (ROWS.assign(site=None), "required"),
    ],
)
def test_a_bad_write_leaves_the_last_good_table(ws, rows, fault):
    with pytest.raises(TableError, match=fault):
        ws.save(READINGS, rows)
    pd.testing.assert_frame_equal(ws.table("readings"), ROWS)


def test_a_swap_cut_off_halfway_reads_as_the_old_table_and_is_mended(ws):
    folder = ws.location.store / "readings"
    folder.rename(folder.with_name(atomic.REPLACED + "readings"))
    assert len(ws.table("readings")) == 3
    ws.save("other", ROWS)
    assert folder.exists()


def test_a_table_can_be_saved_while_a_file_is_being_written(ws):
    with ws.output("notes.txt") as path:
        ws.save("inner", ROWS)
        path.write_text("done")
    assert len(ws.table("inner")) == 3


def test_an_empty_table_keeps_its_columns(ws):
    ws.save(READINGS, ROWS[:0])
    assert list(ws.table("readings")) == list(ROWS)


def test_csv_keeps_formulas_as_text_and_numbers_as_numbers(ws):
    ws.save("notes", pd.DataFrame({"=x": ["=1+1", "@a", " +b", "plain"], "n": [-1.5, None, 2, 3]}))
    with (ws.location.data / "csv/notes.csv").open(encoding="utf-8") as file:
        assert list(csv.reader(file)) == [
            ["'=x", "n"],
            ["'=1+1", "-1.5"],
            ["'@a", ""],
            ["' +b", "2"],
            ["plain", "3"],
        ]


@pytest.mark.parametrize("name", ["../outside.txt", "raw/air/own.csv", "csv/../../../outside.txt"])
def test_outputs_stay_inside_data_and_out_of_raw(ws, name):
    with pytest.raises(InputError), ws.output(name):
        pass
    with pytest.raises(InputError, match="cannot name a table"):
        ws.save(name, ROWS)


def test_a_newer_store_is_refused_untouched(ws, run_all):
    (ws.location.store / "_store.json").write_text(json.dumps({"format_version": 2}))
    before = {path: path.stat().st_mtime_ns for path in ws.location.home.rglob("*")}
    result = run_all(ws.location.home)
    assert result.returncode == 1
    assert "format version 2" in result.stderr
    assert {path: path.stat().st_mtime_ns for path in ws.location.home.rglob("*")} == before


def test_any_choice_of_columns_reads_back_even_one_with_no_values(tmp_path):
    ws = Workspace(tmp_path)
    ws.save("notes", pa.table({"site": ["a", "b"], "note": [None, None], "n": [1, 2]}))
    assert ws.table("notes", n=2).to_dict("records") == [{"site": "b", "note": None, "n": 2}]
    assert ws.table("notes", ["n", "site", "n"], site="a").to_numpy().tolist() == [[1, "a", 1]]
    assert ws.arrow("notes", ["site"], n=1).schema.types == [pa.string()]


def test_a_small_partition_has_its_own_text_and_the_others_schema(tmp_path):
    ws, sites = Workspace(tmp_path), pa.array(list("abababc")).dictionary_encode()
    table = Table(
        "t", "", [Column("site", "text", required=True), Column("n", "int")], partition_by=["n"]
    )
    ws.save(table, pa.table({"site": sites, "n": [1] * 6 + [2]}))
    large, small = (piece.read(encoded=["site"]) for piece in ws.pieces("t"))
    assert small["site"].chunk(0).dictionary.to_pylist() == ["c"]
    assert small.schema == large.schema
