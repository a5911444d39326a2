"""One small table, saved in many ways. The expected values are the ones typed into it."""

import datetime as dt
import gzip
import zipfile

import numpy as np
import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from aqlib import InputError, io
from aqlib.io import limits

CLEAN = "site,date,value,name\n01001,2024-01-31 13:00,1.5,Doña\n48029,2024-02-01 00:00,,Bexar\n"
EXPECTED = [
    ("01001", dt.datetime(2024, 1, 31, 13), 1.5, "Doña"),
    ("48029", dt.datetime(2024, 2, 1), None, "Bexar"),
]
COLUMNS = {"site": [], "date": [], "value": [], "name": []}


def read(path, **options):
    rows = []
    for source in io.discover(path):
        header = io.find_header(source, COLUMNS, ["site", "date", "value"])
        for cells in io.read_cells(source, header, **options) if header else ():
            values = [None if np.isnan(value) else value for value in cells.numbers("value")]
            sites, names = cells.codes("site", 5).to_pylist(), cells.text("name").to_pylist()
            rows += zip(sites, cells.times("date").tolist(), values, names, strict=True)
    return rows


def saved(tmp_path, content, name="table.csv"):
    (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return tmp_path / name


def with_dates(first, second):
    return CLEAN.replace("2024-01-31 13:00", first).replace("2024-02-01 00:00", second)


WAYS = {
    "clean": CLEAN,
    "bom": CLEAN.encode("utf-8-sig"),
    "utf-16": CLEAN.encode("utf-16"),
    "utf-16 without a mark": CLEAN.encode("utf-16-le"),
    "windows code page": CLEAN.encode("cp1252"),
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "no last line end": CLEAN.rstrip(),
    "gzip": gzip.compress(CLEAN.encode()),
    "tabs": CLEAN.replace(",", "\t"),
    "semicolons and decimal commas": CLEAN.replace(",", ";").replace("1.5", "1,5"),
    "quoted decimal comma": CLEAN.replace("1.5", '"1,5"'),
    "spaces": CLEAN.replace(",", " , "),
    "headings": CLEAN.replace("site,date,value", "SITE, Date ,Value"),
    "titles": "sep=,\nReport, 2024\n\n" + CLEAN,
    "a row of units": CLEAN.replace("name\n", "name\n-,(local),µg/m³,\n"),
    "empty rows": CLEAN.replace("\n", "\n\n,,,\n"),
    "trailing separators": CLEAN.replace("\n", ",,\n"),
    "trailing separators on rows only": CLEAN.replace("a\n", "a,\n").replace("r\n", "r,\n"),
    "totals and a note": CLEAN + "Total,,1.5,\nSource: our own survey\n",
    "two exports joined": CLEAN.replace("48029", "site,date,value,name\n48029"),
    "comments": CLEAN.replace("48029", "#####\n# part 2, of 3\n#48029,2024-03-01,9,x\n48029"),
    "an accent stored apart": CLEAN.replace("ñ", "n\u0303"),
    "full-width headings": CLEAN.replace("value", "ｖａｌｕｅ"),
    "lost zeros": CLEAN.replace("01001", "1001.0"),
    **{f"missing as {x}": CLEAN.replace(",,", f",{x},") for x in ("NA", "-", "-999", "#N/A")},
    "us dates": with_dates("1/31/2024 1:00 PM", "2/1/24 12:00:00 AM"),
    "european dates": with_dates("31/01/2024 13:00", "01/02/2024"),
    "dotted dates": with_dates("31.01.2024 13:00:00", "31.01.2024 24:00"),
    "month names": with_dates("31-Jan-2024 13:00", '"February 1, 2024"'),
    "compact dates": with_dates("20240131T1300-0600", "20240201"),
    "serial dates": with_dates("45322.5416666667", "45323"),
}


@pytest.mark.parametrize("way", WAYS)
def test_reads_like_the_clean_file(tmp_path, way):
    assert read(saved(tmp_path, WAYS[way])) == EXPECTED


def test_reads_a_workbook_inside_a_zip_among_clutter(tmp_path):
    book = openpyxl.Workbook()
    for row in [("Our data",), (), tuple(COLUMNS), *((int(s), *rest) for s, *rest in EXPECTED)]:
        book.active.append(row)
    book.save(tmp_path / "book.xlsx")
    folder = tmp_path / "данные {1} 'a' [b]"
    folder.mkdir()
    with zipfile.ZipFile(folder / "all.zip", "w") as archive:
        archive.write(tmp_path / "book.xlsx", "inner/book.xlsx")
        archive.writestr("__MACOSX/._book.xlsx", CLEAN)
    for name in ("desktop.ini", "~$book.xlsx", ".~lock.table.csv#"):
        saved(folder, CLEAN, name)
    assert read(folder) == EXPECTED


def test_code_page_is_found_after_megabytes_of_ascii(tmp_path):
    filler = "48029,2024-02-01 00:00,,Bexar\n" * 300_000
    rows = read(saved(tmp_path, CLEAN.replace("01001", filler + "01001").encode("cp1252")))
    assert len(rows) == 300_002
    assert rows[-2:] == EXPECTED


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (CLEAN[:-12], "line 3: the row stops after 2 of 4 fields"),
        (gzip.compress(CLEAN.encode())[:-9], "truncated or damaged"),
        (CLEAN.replace("1.5", "1,5"), "line 2: the row has 5 fields"),
        (CLEAN.replace("1.5", "high"), "line 2, column 'value': 'high' is not a number"),
        (CLEAN.replace("1.5", '"1,500"'), "decimal comma or a thousands separator"),
        (CLEAN.replace("Doña", '"Doña'), "line 2: .*stray quote"),
        (CLEAN.replace("name", "Value"), "two columns have this name"),
        *(
            (CLEAN.replace("48029", error) + note, "line 3, column 'site'")
            for error in ("#REF!", "#DIV/0!", "#NAME?", "########")
            for note in ("", "A note\n")
        ),
        (CLEAN.replace("48029", "4.8E+04"), "line 3, column 'site'"),
        (with_dates("01/02/2024", "03/04/2024"), "line 2.*day-first or month-first"),
        # 12 and 13 January, from a US file that a British spreadsheet saved as a workbook.
        (with_dates("2024-12-01", "01/13/2024"), "line 2.*swapped day and month"),
        (with_dates("31/01/2024", "02/13/2024"), "has the day first"),
        (with_dates("2024-02-30", "2024-03-01"), "line 2.*is not a date"),
        (with_dates("2024-01-01", "9999-01-01"), "line 3.*outside the years"),
    ],
)
def test_refuses_with_the_place_and_cause(tmp_path, content, message):
    with pytest.raises(InputError, match=message):
        read(saved(tmp_path, content))


@pytest.mark.parametrize("note", ["", "A note\n"])
def test_a_name_that_starts_with_a_number_sign_is_no_comment(tmp_path, note):
    (source,) = io.discover(saved(tmp_path, f"bin,value\n#2,1\n# 12A,2\n# empty,3\n{note}"))
    header = io.find_header(source, {"bin": [], "value": []}, ["bin"])
    (cells,) = io.read_cells(source, header)
    assert cells.text("bin").to_pylist() == ["#2", "# 12A"]


def test_a_setting_settles_day_and_month(tmp_path):
    path = saved(tmp_path, with_dates("01/02/2024", "03/04/2024"))
    assert [row[1].month for row in read(path, date_order="day-first")] == [2, 4]


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (("1.234,5", "2.000"), (1234.5, 2000)),
        (("1,234.5", "2,000"), (1234.5, 2000)),
        (("1 234,5", "−0,25"), (1234.5, -0.25)),
        (("1,234", "2,000"), (1.234, 2)),
        (("1,5E-3", "+2"), (0.0015, 2)),
    ],
)
def test_one_cell_shows_how_the_others_are_written(tmp_path, cells, expected):
    text = "site;date;value\n" + "".join(f"1;2024-01-01;{cell}\n" for cell in cells)
    assert tuple(row[2] for row in read(saved(tmp_path, text))) == expected


def test_an_archive_that_explodes_after_an_ordinary_start_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "ALWAYS_UNPACKED_BYTES", limits.MB)
    start = b"site,date,value\n" + b"".join(b"%d,2024-01-01,1\n" % n for n in range(9000))
    bomb = gzip.compress(start + b"\n" * 20 * limits.MB)
    with pytest.raises(InputError, match="unpacks to over"):
        io.discover(saved(tmp_path, bomb))[0].text()


@given(st.floats(-1e9, 1e9), st.datetimes(dt.datetime(1970, 1, 13), dt.datetime(2060, 1, 1)))
def test_any_number_and_time_survive_a_european_spreadsheet(tmp_path_factory, value, time):
    time = time.replace(microsecond=0)
    text = f"site;date;value\n1;{time:%d.%m.%Y %H:%M:%S};{str(value).replace('.', ',')}\n"
    [row] = read(saved(tmp_path_factory.mktemp("saved"), text))
    assert row[1] == time
    assert row[2] == value or (row[2] is None and value <= -999)


def test_a_first_row_with_a_very_long_cell_is_not_taken_for_units(tmp_path):
    (tmp_path / "a.csv").write_text(CLEAN.replace("Doña", "x" * 200_000), encoding="utf-8")
    assert [row[:3] for row in read(tmp_path)] == [row[:3] for row in EXPECTED]


def test_full_width_digits_and_an_unrounded_exponent_are_read(tmp_path):
    typed = CLEAN.replace("1.5", "１．５").replace("01001", "１００１")
    (tmp_path / "a.csv").write_text(typed.replace("48029", "4.8029E+04"), encoding="utf-8")
    assert read(tmp_path) == EXPECTED


@pytest.mark.parametrize(("old", "new"), [("1.5", "10²"), ("48029", "4.80E+04")])
def test_a_power_or_a_rounded_code_is_refused(tmp_path, old, new):
    (tmp_path / "a.csv").write_text(CLEAN.replace(old, new), encoding="utf-8")
    with pytest.raises(InputError, match=r"is not a (number|code)"):
        read(tmp_path)
