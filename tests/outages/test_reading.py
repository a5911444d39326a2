import gzip
import warnings

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from aqlib import InputError, outages
from aqlib.outages.history.customers import given_customers
from tests.saving import damaged, resaved

CLEAN = """fips_code,county,state,customers_out,run_start_time
01051,Elmore,Alabama,1200,2024-05-13 00:00:00
01101,Montgomery,Alabama,0,2024-05-13 00:00:00
01051,Elmore,Alabama,,2024-05-13 00:15:00
01051,Elmore,Alabama,7,2024-05-13 13:30:00
"""
SAVED_AGAIN = {
    "2023's header": CLEAN.replace("customers_out", "sum").encode(),
    "gzip": gzip.compress(CLEAN.encode()),
    "UTF-16 and tabs": CLEAN.replace(",", "\t").encode("utf-16"),
    "a title and CRLF": f"EAGLE-I extract\n\n{CLEAN}".replace("\n", "\r\n").encode("utf-8-sig"),
    "a totals row": f"{CLEAN}Total,,,1207,\n".encode(),
    "-999": CLEAN.replace(",,", ",-999,").encode(),
    "a US spreadsheet": CLEAN.replace("\n0", "\n")
    .replace("2024-05-13", "5/13/2024")
    .replace("1200", '"1,200"')
    .encode(),
    "a German spreadsheet": CLEAN.replace(",", ";")
    .replace("2024-05-13", "13.05.2024")
    .replace("1200", "1.200")
    .encode(),
    "stated offsets": CLEAN.replace("13 00:00:00", "12T19:00:00-05:00")
    .replace("13:30:00", "13:30:00Z")
    .encode(),
    "no-break spaces": CLEAN.replace("13 00:00:00", "12\u00a07:00\u202fPM\u00a0-05:00")
    .replace("13 00:15:00", "12\u00a019:15:00\u00a0-05:00")
    .encode(),
    "a row of units": CLEAN.replace("time\n", "time\n,,,-,h\n").encode(),
    "columns reordered and renamed": "\n".join(
        ",".join(reversed(line.split(","))) for line in CLEAN.splitlines()
    )
    .replace("run_start_time", " Run Start Time")
    .encode(),
    "12-hour clocks": CLEAN.replace("00:00:00", "12:00 AM")
    .replace("00:15:00", "12:15 AM")
    .replace("13:30:00", "1:30 PM")
    .replace("2024-05-13", "13-May-24")
    .encode(),
    "a code page and trailing commas": CLEAN.replace("Elmore", "Doña Ana")
    .replace("\n", ",\n,,,,,\n")
    .encode("cp1252"),
    "late and repeated runs": (CLEAN + "01051,Elmore,Alabama,900,2024-05-12 23:59:41\n").encode(),
}


def read_bytes(folder, data, **options):
    (folder / "file").write_bytes(data)
    return outages.read(folder / "file", **options)


def test_blank_and_zero_stay_apart(tmp_path):
    readings = read_bytes(tmp_path, CLEAN.encode(), customers={1051: 1000})
    assert readings["fips"].tolist() == ["01051"] * 3 + ["01101"]
    assert readings["time"][1] == pd.Timestamp("2024-05-13 00:15", tz="UTC")
    assert readings["customers_out"].tolist() == [1200, pd.NA, 7, 0]
    assert readings["total_customers"].tolist() == [1000, 1000, 1000, pd.NA]
    assert outages.blocks(readings)["max_ratio"][0] == 1.2
    assert readings["exceeds_total"].tolist() == [True, False, False, False]


@pytest.mark.parametrize("way", SAVED_AGAIN)
def test_a_file_saved_another_way_reads_the_same(tmp_path, way):
    clean = read_bytes(tmp_path, CLEAN.encode())
    pd.testing.assert_frame_equal(read_bytes(tmp_path, SAVED_AGAIN[way]), clean)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("1200", "many", "line 2, column 'customers_out': 'many' is not a number"),
        ("1200", "-40", "line 2.*-40 is not a count"),
        ("1200", "12.5", "line 2.*not a count"),
        ("2024-05-13 13", "9999-05-13 13", "line 5.*outside the years"),
        ("2024-05-13 13", "1924-05-13 13", "line 5.*before 1990"),
        ("2024-05-13", "05/06/2024", "outages.date_order"),
        ("fips_code", "place", "need all of fips_code"),
        ("01101", "Montgomery", "line 3.*not a code of 5 digits"),
    ],
)
def test_a_bad_file_is_refused_with_its_place(tmp_path, old, new, message):
    with pytest.raises(InputError, match=message):
        read_bytes(tmp_path, CLEAN.replace(old, new).encode())


@pytest.mark.parametrize("stamp", ["%m/%d/%Y", "%Y-%m-%d %H:00"])
@pytest.mark.parametrize("n_days", [1, 3])
def test_stamps_cut_to_days_or_hours_are_refused(tmp_path, series, stamp, n_days):
    rows = series(range(96 * n_days), start="2024-05-13")
    with pytest.raises(InputError, match="whole days or hours"):
        read_bytes(tmp_path, rows.to_csv(index=False, date_format=stamp).encode())


def test_a_workbook_with_notes_reads_the_same(tmp_path):
    clean = read_bytes(tmp_path, CLEAN.encode(), customers={1051: 1000})
    folder = tmp_path / "it's {a} 数据"
    folder.mkdir()
    tables = {
        "readings": pd.read_csv(tmp_path / "file", parse_dates=["run_start_time"]),
        "MCC": pd.DataFrame({"County_FIPS": [1051], "Customers": [1000]}),
    }
    for name, rows in tables.items():
        with pd.ExcelWriter(folder / f"{name}.xlsx") as book:
            pd.DataFrame({"Notes": ["From ORNL"]}).to_excel(book, sheet_name="Read me")
            rows.to_excel(book, index=False, startrow=2)
    with pytest.warns(UserWarning, match="Read me"):
        saved = outages.read(folder / "readings.xlsx", folder / "MCC.xlsx")
    pd.testing.assert_frame_equal(saved, clean)


@pytest.mark.parametrize(
    "change",
    [
        lambda rows: rows.astype({"fips": int}),
        lambda rows: rows.astype({"fips": "category", "total_customers": "Int64"}),
        lambda rows: rows.convert_dtypes(dtype_backend="pyarrow"),
        lambda rows: rows.astype({"time": "str", "fips": object}),
        lambda rows: rows.assign(time=rows["time"].dt.tz_convert("Asia/Tokyo").dt.as_unit("ns")),
        lambda rows: rows.sort_values("time").set_index("time", drop=False),
    ],
)
def test_readings_of_any_type_and_order_give_the_same_events(series, change):
    rows = pd.concat([series([0, 90, 60, 0], "48029"), series([70, None, 0, 0])])
    found = outages.events(change(rows))
    assert found[["fips", "peak_customers"]].to_numpy().tolist() == [["01051", 70], ["48029", 90]]
    assert found["start"].dt.strftime("%d %H:%M").tolist() == ["06 00:00", "06 00:15"]


def test_day_and_month_of_text_times_are_not_guessed(series):
    with pytest.raises(InputError, match="05/06/2024"):
        outages.events(series([90]).assign(time="05/06/2024 10:00"))


def test_customers_come_from_mcc_before_the_column(tmp_path, series, write_readings):
    path = write_readings(tmp_path, series([5], total=800), series([5], "01101", total=900))
    (path.parent / "MCC.csv").write_text(
        "\ufeffCounty_FIPS,Customers\r\n1051,700\r\nGrand Total,700"
    )
    assert outages.read(path)["total_customers"].tolist() == [800, 900]
    assert outages.read(path.parent)["total_customers"].tolist() == [700, 900]
    table = pd.DataFrame({"County_FIPS": ["1101", "Grand Total"], "Customers": [50, 50]})
    assert outages.read(path, table)["total_customers"].tolist() == [800, 50]


def test_two_counts_for_one_county_are_refused(tmp_path):
    (tmp_path / "MCC.csv").write_text("County_FIPS,Customers\n1051,700\n01051,800\n")
    with pytest.raises(InputError, match=r"line 3.*01051 also has the count 700"):
        read_bytes(tmp_path, CLEAN.encode(), customers=tmp_path / "MCC.csv")


def test_mcc_sums_to_its_own_grand_total(reference):
    customers = given_customers(reference / "outages/data/eaglei/MCC.csv")
    assert sum(customers.values()) == 154_451_840 and customers[17031] == 2_162_007


@given(st.integers(0, len(CLEAN)), st.integers(0, len(CLEAN) - 1), st.binary(max_size=3))
def test_a_cut_or_damaged_file_gives_rows_or_an_input_error(tmp_path_factory, cut, at, junk):
    data = (CLEAN.encode()[:at] + junk + CLEAN.encode()[at + 1 :])[: max(cut, at)]
    try:
        with warnings.catch_warnings(action="ignore"):
            readings = read_bytes(tmp_path_factory.mktemp("cut"), data)
    except InputError as error:
        assert str(error).startswith("file")
    else:
        assert len(readings) <= 4 and readings["fips"].str.fullmatch(r"\d{5}").all()


def test_a_table_of_customers_without_counts_is_refused(tmp_path):
    for rows in ("", "1051,\n"):
        (tmp_path / "MCC.csv").write_text(f"County_FIPS,Customers\n{rows}")
        with pytest.raises(InputError, match=r"MCC\.csv: no county has a count"):
            read_bytes(tmp_path, CLEAN.encode(), customers=tmp_path / "MCC.csv")


def test_a_year_that_a_spreadsheet_cut_off_is_refused(tmp_path):
    full_sheet = b"fips_code,sum,run_start_time\n" + b"1051,7,2024-05-13 00:15\n" * 1_048_575
    with pytest.raises(InputError, match="ends at line 1,048,576, where a spreadsheet cuts"):
        read_bytes(tmp_path, full_sheet)
    assert read_bytes(tmp_path, full_sheet + b"\n")["customers_out"].tolist() == [7]


def test_readings_and_customers_as_spreadsheets_save_them(tmp_path):
    readings, mcc = CLEAN.replace("00:15", "01:15"), "County_FIPS,Customers\n01051,41000\n"
    clean = read_bytes(tmp_path, readings.encode(), customers={1051: 41000})
    (tmp_path / "mcc").mkdir()
    customers = dict(resaved(mcc, "MCC.csv", tmp_path / "mcc"))
    for way, path in resaved(readings, "2024.csv", tmp_path):
        pd.testing.assert_frame_equal(outages.read(path, customers[way]), clean, obj=way)


def test_damaged_customers_give_counts_or_an_input_error(tmp_path):
    outcomes = set()
    for content in damaged("County_FIPS,Customers\n1051,41000\n1101,99000\n", 80):
        (tmp_path / "MCC.csv").write_bytes(content)
        try:
            counts = given_customers(tmp_path / "MCC.csv")
        except InputError as error:
            assert str(error).startswith("MCC.csv")
            outcomes.add("refused")
        else:
            assert 1 <= len(counts) <= 2 and min(counts.values()) > 0
            outcomes.add("read")
    assert outcomes == {"read", "refused"}


@pytest.mark.parametrize(
    ("rows", "expected"),
    [
        ("fips,customers\n1051,12.000\n1101,7.000", [12, 7]),
        ("fips;customers\n1051;12,000\n1101;7,000", [12, 7]),
        ("fips;customers\n1051;12.000\n1101;7.000", [12000, 7000]),
        ('fips,customers\n1051,"12,000"\n1101,"7,000"', [12000, 7000]),
        ("fips,customers\n1051,12.000\n1101,700\n1103,5.000", [12000, 700, 5000]),
    ],
)
def test_counts_shown_with_three_decimals_are_not_thousands(tmp_path, rows, expected):
    (tmp_path / "MCC.csv").write_text(rows)
    assert list(given_customers(tmp_path).values()) == expected


@pytest.mark.parametrize(
    ("row", "column"),
    [("x1,1,2024-05-06 00:00", "fips_code"), ("1001,1,1970-01-01 00:00", "run_start_time")],
)
def test_a_repeated_bad_cell_in_a_later_block_is_named_at_its_first_line(tmp_path, row, column):
    good = "1001,1,2024-05-06 00:00\n1003,2,2024-05-06 00:15\n" * 200_000
    path = tmp_path / "eaglei.csv"
    path.write_text(f"fips_code,sum,run_start_time\n{good}{row}\n1005,1,2024-05-06 00:30\n{row}\n")
    with pytest.raises(InputError, match=f"line 400002, column '{column}'"):
        outages.read(path)
