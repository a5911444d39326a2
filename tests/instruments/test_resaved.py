"""Each format as people and spreadsheets save it again gives the clean file's result."""

import csv
import gzip
import io
import random
import re
import zipfile
from dataclasses import dataclass, replace

import openpyxl
import pandas as pd
import pytest

from aqlib import InputError, instruments
from aqlib.instruments.formats.black_carbon import DUMP_FIELDS
from aqlib.instruments.sample import WRITERS

ENCODINGS = {"EPA": "big5", "SMPS": "cp1252", "GRIMM": "cp1252"}
DATE = r"(2025[-/]03[-/]14|03/14/(?:20)?25|14 - Mar - 2025)"
STAMP = re.compile(rf"(?:{DATE}[ T]?)?(\d\d:\d\d:?\d?\d?(?: [AP]M)?)?")
NUMBER = re.compile(r"-?\d+\.?\d*(e-?\d+)?")
FORMATS = [*WRITERS, "AE33 dump"]
# Each format gets a seeded share of the variations, and each variation meets several formats.
ONE_IN = 4


@dataclass(frozen=True)
class Sheet:
    titles: list
    header: list
    rows: list
    delimiter: str = ","

    @property
    def lines(self):
        return [*self.titles, *filter(None, [self.header]), *self.rows]

    def text(self, **style):
        text = io.StringIO()
        style = {"delimiter": self.delimiter, "lineterminator": "\n"} | style
        csv.writer(text, **style).writerows(self.lines)
        return text.getvalue()

    def with_cells(self, change):
        return replace(self, rows=[[*map(change, row)] for row in self.rows])

    def with_header(self, change):
        return replace(self, header=[*map(change, self.header)])

    def with_stamps(self, date, clock="%H:%M:%S"):
        def respell(cell):
            if not (cell and (parts := STAMP.fullmatch(cell))):
                return cell
            spelling = " ".join(filter(None, [parts[1] and date, parts[2] and clock]))
            return pd.Timestamp(f"2025-03-14 {parts[2] or ''}").strftime(spelling)

        return self.with_cells(respell)


def sheet_of(name, day_of):
    if name == "AE33 dump":
        times = [f"03/14/2025 12:0{minute}:00 AM" for minute in range(8)]
        rows = [
            ["AE33-S10-00001", "1", time, time, "1", times[0]]
            + [f"{100 + 7 * place + int(time[-7])}.5" for place in range(len(DUMP_FIELDS) - 8)]
            + ["0", "1"]
            for time in times
        ]
        return Sheet([], [], rows, "|")
    lines = day_of[name].decode(ENCODINGS.get(name, "utf8")).splitlines()
    if name == "NEPH":
        return Sheet([], [], [line.split(",") for line in lines[:30]])
    first = next(n for n, line in enumerate(lines) if re.search(DATE, line))
    if name == "AE33":
        header = [cell.strip() for cell in lines[first - 3].split(";")]
        rows = [line.split() for line in lines[first : first + 9]]
        return Sheet([[line] for line in lines[: first - 3]], header, rows)
    delimiter = "\t" if "\t" in lines[first] else ","
    cells = list(csv.reader(lines[: first + 9], delimiter=delimiter))
    return Sheet(cells[: first - 1], cells[first - 1], cells[first:], delimiter)


def workbook(sheet):
    def typed(cell):
        if cell and (parts := STAMP.fullmatch(cell)):
            time = pd.Timestamp(f"2025-03-14 {parts[2] or ''}").to_pydatetime()
            return time if parts[1] else time.time()
        return float(cell) if NUMBER.fullmatch(cell) else cell or None

    book, content = openpyxl.Workbook(), io.BytesIO()
    for line in sheet.lines:
        book.active.append([*map(typed, line)])
    book.create_sheet("Notes").append(["Checked on Friday"])
    book.save(content)
    return content.getvalue()


def zipped(sheet):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as archive:
        archive.writestr("März/data.csv", sheet.text())
        archive.writestr("März/desktop.ini", "[.ShellClassInfo]")
    return content.getvalue()


def decimal_commas(sheet, **style):
    def comma(cell):
        return cell.replace(".", ",") if NUMBER.fullmatch(cell) else cell

    return sheet.with_cells(comma).with_header(comma).text(**style)


def padded(sheet):
    width = max(map(len, sheet.lines)) + 2
    return Sheet([], [], [line + [""] * (width - len(line)) for line in [*sheet.lines, [], []]])


def shuffled(sheet):
    if not sheet.header or "Timebase" in sheet.header:  # These are known by position.
        return sheet
    order = random.Random(0).sample(range(len(sheet.header)), len(sheet.header))
    header, *rows = ([line[n] for n in order] for line in [sheet.header, *sheet.rows])
    return replace(sheet, header=header, rows=rows)


def with_totals(sheet, label="Total", before=()):
    sums = ["12.5" if NUMBER.fullmatch(cell) else "" for cell in sheet.rows[-1]]
    return replace(sheet, rows=[*sheet.rows, *before, [label, *sums[1:]]])


def with_units(sheet):
    units = ["[-]" if NUMBER.fullmatch(cell) else "" for cell in sheet.rows[-1]]
    return replace(sheet, rows=[units, *sheet.rows]) if sheet.header else sheet


def numbered(sheet):
    """As pandas and R write it."""
    if not sheet.header:
        return sheet
    rows = [[str(number), *row] for number, row in enumerate(sheet.rows)]
    return replace(sheet, header=["", *sheet.header], rows=rows)


VARIATIONS = {
    "BOM and CRLF": lambda s: s.text(lineterminator="\r\n").encode("utf-8-sig"),
    "CR": lambda s: s.text(lineterminator="\r"),
    "UTF-16 with tabs": lambda s: s.text(delimiter="\t", lineterminator="\r\n").encode("utf-16"),
    "code page": lambda s: s.text().encode("big5" if "測站" in s.header else "cp1252"),
    "gzip": lambda s: gzip.compress(s.text().encode()),
    "zip": zipped,
    "xlsx": workbook,
    "xlsx with totals": lambda s: workbook(with_totals(s, before=[[]])),
    "no last line end": lambda s: s.text().rstrip("\n"),
    "commas": lambda s: s.text(delimiter=","),
    "semicolons": lambda s: s.text(delimiter=";"),
    "sep line": lambda s: "sep=;\n" + s.text(delimiter=";"),
    "all quoted": lambda s: s.text(quoting=csv.QUOTE_ALL),
    "decimal commas": lambda s: decimal_commas(s, delimiter=";"),
    "decimal commas with tabs": lambda s: decimal_commas(s, delimiter="\t"),
    "quoted decimal commas": lambda s: decimal_commas(s, delimiter=","),
    "spaces around cells": lambda s: s.with_cells(" {} ".format).with_header(" {} ".format),
    "upper-case header": lambda s: s.with_header(lambda cell: re.sub("[a-z]+", upper, cell)),
    "lower-case header": lambda s: s.with_header(str.lower),
    "underscores in header": lambda s: s.with_header(lambda cell: cell.replace(" ", "_")),
    "columns in another order": shuffled,
    "row numbers": numbered,
    "titles": lambda s: replace(s, titles=[["Roof station"], ["By:", "lab, 2"], [], *s.titles]),
    "padded by a spreadsheet": padded,
    "empty rows": lambda s: replace(s, rows=[[], *s.rows[:3], [], ["", ""], *s.rows[3:], []]),
    "trailing separators": lambda s: replace(s, rows=[[*row, ""] for row in s.rows]),
    "units row": with_units,
    "totals": with_totals,
    "means": lambda s: with_totals(s, "Average", [[]]),
    "footnote": lambda s: replace(s, rows=[*s.rows, [], ["Exported by the laboratory"]]),
    "header again": lambda s: replace(s, rows=[*s.rows[:3], s.header, *s.rows[3:]]),
    "NA for empty": lambda s: s.with_cells(lambda cell: cell or "NA"),
    "-999 for empty": lambda s: s.with_cells(lambda cell: cell or "-999"),
    "leading zeros lost": lambda s: s.with_cells(lambda cell: re.sub(r"^0+(?=\d+$)", "", cell)),
    "ISO dates": lambda s: s.with_stamps("%Y-%m-%d"),
    "US dates": lambda s: s.with_stamps("%m/%d/%y", "%I:%M:%S %p"),
    "UK dates": lambda s: s.with_stamps("%d/%m/%Y", "%H:%M"),
    "German dates": lambda s: s.with_stamps("%d.%m.%Y").text(delimiter=";"),
    "month names": lambda s: s.with_stamps("%d-Mar-%y"),
    "long dates": lambda s: s.with_stamps("March %d, %Y"),
    "compact dates": lambda s: s.with_stamps("%Y%m%d", "%H:%M:%S.000"),
}


def upper(match):
    return match[0].upper()


def comparable(result):
    data = result.data.rename(columns=lambda name: re.sub(r"[\W_]", "", name).lower())
    flags = result.qc["QC_Flag"].astype(str)
    return data.sort_index(axis=1).assign(flag=flags[flags != "Duplicate"].to_numpy())


@pytest.mark.parametrize("name", FORMATS)
def test_a_file_that_was_saved_again_gives_the_same_result(day_of, write, name):
    sheet = sheet_of(name, day_of)
    clean = instruments.load(write(sheet.text()))
    assert clean.instrument == name.split()[0]
    assert clean.data.notna().any(axis=None)
    chosen = random.Random(0).sample(list(VARIATIONS), len(VARIATIONS))
    for how in chosen[FORMATS.index(name) % ONE_IN :: ONE_IN]:
        saved = VARIATIONS[how](sheet)
        path = write(saved.text() if isinstance(saved, Sheet) else saved, "測 {a} 'b' [1]/x%.csv")
        result = instruments.load(path.parent)
        pd.testing.assert_frame_equal(comparable(result), comparable(clean), obj=how)
        assert result.warnings == [], how


@pytest.mark.parametrize("name", ["AE33", "BAM1022"])
def test_a_spreadsheets_doubtful_dates_are_not_taken_for_the_instruments_own(day_of, write, name):
    # Both write the year first, so 04/03/2025 is in the order of someone's computer.
    text = "Time,ConcHR(ug/m3),Status\n04/03/2025 01:00,12,0\n"
    if name == "AE33":
        text = sheet_of(name, day_of).with_stamps("04/03/%Y").text()
    with pytest.raises(InputError, match="could be day-first or month-first"):
        instruments.load(write(text))
    assert instruments.load(write(text), date_order="day-first").raw.index[0].month == 3


def test_an_aethalometers_rows_may_each_be_one_quoted_cell(ae33, write):
    text = re.sub(r"(?m)^(.+)$", r'"\1"', ae33([100, 200]))
    assert instruments.load(write(text)).data["eBC"].tolist() == [100, 200]


@pytest.mark.parametrize(
    "header", ["NH4 (ng/m3),Nitrate [mg/m³],So42", "NH4+,NO3-,SO42-\n,ng/m3,mg/m3,µg/m3"]
)
def test_the_unit_of_an_ion_may_stand_in_or_under_its_heading(write, header):
    data = instruments.load(write(f"Time,{header}\n2025-03-14 00:00,1500,0.002,3\n")).data
    assert data[["NH4+", "NO3-", "SO42-"]].iloc[0].tolist() == [1.5, 2, 3]


def test_one_ion_in_two_columns_is_refused(write):
    with pytest.raises(InputError, match="column 'Nitrate': another column holds NO3-"):
        instruments.load(write("Time,NH4,NO3,SO4,Nitrate\n2025-03-14 00:00,1,2,3,4\n"))


@pytest.mark.parametrize(
    "text",
    [
        "Time,Site,Benzene,Toluene\n2025-03-14 00:00,Roof,0.5 ppb,1\n",
        "監測日期,測站,Benzene,O3\n2024/1/1 05:00,新竹,about 3,30x\n",
    ],
)
def test_a_measurement_that_is_lost_as_words_is_named(write, text):
    with pytest.warns(UserWarning, match="not numbers count as missing"):
        result = instruments.load(write(text))
    assert result.inventory["note"][0].endswith("count as missing in Benzene.")


def test_files_with_different_species_fill_each_others_gaps(write):
    write("Time,NH4,Na,K\n2025-03-14 00:00,1.804,0,0\n", "a_cations.csv")
    folder = write("Time,NO3,SO4,Cl\n2025-03-14 00:00,6.2,0,0\n", "b_anions.csv").parent
    # 0.1 µeq/m³ of each charge.
    assert instruments.load(folder).data["ion_balance"].tolist() == pytest.approx([1])
    write("Time,NO3,SO4,Cl\n2025-03-14 00:00,9,0,0\n", "c_other_anions.csv")
    with pytest.warns(UserWarning, match="Files disagree about 1 time"):
        assert instruments.load(folder).data["NO3-"].tolist() == [6.2]


def test_a_species_is_not_overwritten_by_a_column_of_the_results(write):
    path = write("Time,Benzene,n,coverage\n2025-03-14 00:00,0.5,7,8\n")
    row = instruments.load(path, mean_freq="1h").data.iloc[0].to_dict()
    assert row == {"Benzene": 0.5, "n (2)": 7, "coverage (2)": 8, "n": 1, "coverage": 1}


def test_a_deleted_size_bin_is_noticed_on_the_finest_grid(write):
    labels = [f"{10 ** ((step + 0.5) / 128):.3g}" for step in range(256, 280) if step != 268]
    text = f"Units,dw/dlogDp\nSample #,Date,Start Time,{','.join(labels)}\n"
    with pytest.raises(InputError, match="not evenly spaced"):
        instruments.load(write(f"{text}1,2025-03-14,00:00{',5' * len(labels)}\n"))


def test_where_a_file_has_both_decimal_marks_each_column_shows_its_own(write):
    text = "Time;Benzene;Toluene\n2025-03-14 00:00;465.838;1 000,25\n2025-03-14 01:00;53.2;1,125\n"
    values = instruments.load(write(text)).data.to_numpy().tolist()
    assert values == [[465.838, 1000.25], [53.2, 1.125]]
    with pytest.raises(InputError, match=r"both decimal marks, and '1\.000,25'"):
        instruments.load(write(text.replace("1 000", "1.000")))
