"""Files past the limits of docs/files.md are refused quickly, in little memory."""

import datetime as dt
import gzip
import io
import zipfile

import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from aqlib import InputError
from aqlib.io import discover, limits

MB = 1 << 20
HEADER = b"site,parameter,datetime,value,units\n"
ROW = b"480290052,O3,2024-01-01 00:00,30,ppb\n"


def zipped(members):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return packed.getvalue()


def workbook(**cells):
    book, saved = openpyxl.Workbook(), io.BytesIO()
    for line in (HEADER, ROW):
        book.active.append(line.decode().strip().split(","))
    for place, value in cells.items():
        book.active[place] = value
    book.save(saved)
    return saved.getvalue()


def copies(content, n):
    return zipped({f"{number}.zip": content for number in range(n)})


@pytest.fixture(scope="module")
def exploding(tmp_path_factory):
    """Small files that unpack to between 140 MB and 4 GB, and what their refusal says."""
    folder, blank = tmp_path_factory.mktemp("exploding"), b"\n" * 4 * MB
    book = zipfile.ZipFile(io.BytesIO(workbook()))
    parts = {name: book.read(name) for name in book.namelist()}
    parts["xl/worksheets/sheet1.xml"] += blank * 35
    nested = HEADER + ROW
    for _ in range(5):
        nested = copies(nested, 1)
    files = {
        "blank.gz": gzip.compress(HEADER + ROW) + gzip.compress(blank) * 250,
        "rows.gz": gzip.compress(HEADER) + gzip.compress(ROW * 100_000) * 100,
        "many.zip": copies(copies(zipped({"a.csv": HEADER + blank}), 32), 32),
        "book.xlsx": zipped(parts),
        "nested.zip": nested,
    }
    for name, content in files.items():
        (folder / name).write_bytes(content)
    return {folder / name: "nested too" if "nested" in name else "unpacks to" for name in files}


def test_every_study_refuses_an_archive_that_explodes(exploding, capped):
    code = """
for read in (air.read, weather.read, instruments.load, outages.read, grain.read):
    try:
        read(path)
    except aqlib.InputError as error:
        print(json.dumps(str(error)))
    else:
        sys.exit(f"{read.__module__} accepted it")
"""
    messages = [text for text in capped(code, *exploding, megabytes=500, cpu_seconds=12) if text]
    expected = [(path.name, cause) for path, cause in exploding.items() for _ in range(5)]
    for message, (name, cause) in zip(messages, expected, strict=True):
        assert name in message
        assert cause in message


def test_tables_past_a_limit_are_refused(tmp_path, capped):
    def widened(names):
        return HEADER[:-1] + b"".join(names) + b"\n"

    files = {
        "endless.csv": (HEADER + ROW + b"1" * 40 * MB, "a line is longer than the limit"),
        "columns.csv": (widened([b","] * 60_000) + ROW, "over 50,000 columns"),
        "names.csv": (widened(b",c%d" % n for n in range(60_000)) + ROW, "the header is over"),
        "future.csv": (HEADER + ROW + ROW.replace(b"2024", b"9999"), "line 3, column 'datetime'"),
        "future.xlsx": (workbook(C2=dt.datetime.max.replace(microsecond=900_000)), "1900 to 2100"),
        "corner.xlsx": (workbook(XFD1048576=1), "limit exceeded"),
        "short rows.csv": (widened([b","] * 40_000) + ROW * 50_000, ""),
    }
    for name, (content, _) in files.items():
        (tmp_path / name).write_bytes(content)
    messages = capped("air.read(path)", *(tmp_path / name for name in files), megabytes=500)
    for message, (name, (_, cause)) in zip(messages, files.items(), strict=True):
        assert (name in message and cause in message) if cause else message == ""


def test_files_are_counted_through_nested_archives(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "MAX_ARCHIVED_FILES", 100)
    (tmp_path / "a.zip").write_bytes(copies(copies(ROW, 10), 10))
    [source] = discover(tmp_path)
    with pytest.raises(InputError, match=r"a\.zip: it holds over 100 files"):
        source.text()


def test_members_are_found_however_their_folders_are_spelled(tmp_path):
    kept = ["../up.csv", "./here.csv", "a\\b.csv", "z.csv"]
    clutter = ["a/", "a\\desktop.ini", "__MACOSX/z.csv", "./.hidden"]
    (tmp_path / "a.zip").write_bytes(zipped({name: name for name in kept + clutter}))
    assert [source.text() for source in discover(tmp_path)] == kept


@given(st.data())
def test_a_damaged_zip_gives_its_true_content_or_a_refusal(tmp_path_factory, data):
    content = bytearray(zipped({"a.csv": HEADER + ROW * 9, "b.zip": zipped({"c": HEADER + ROW})}))
    for place in data.draw(st.lists(st.integers(4, len(content) - 1), min_size=1, max_size=3)):
        content[place] = data.draw(st.integers(0, 255))
    path = tmp_path_factory.getbasetemp() / "damaged.zip"
    path.write_bytes(content)
    for source in discover(path):
        try:
            assert source.text().encode() in (HEADER + ROW * 9, HEADER + ROW)
        except InputError as error:
            assert str(error).startswith("damaged.zip")


def test_a_workbook_with_a_damaged_cell_is_refused(tmp_path):
    book = zipfile.ZipFile(io.BytesIO(workbook(D2=12345)))
    with zipfile.ZipFile(tmp_path / "a.xlsx", "w") as unpacked:
        for name in book.namelist():
            unpacked.writestr(name, book.read(name))
    path = tmp_path / "a.xlsx"
    path.write_bytes(path.read_bytes().replace(b"12345", b"12845"))
    with pytest.raises(InputError, match="damaged"):
        discover(path)[0].text()
