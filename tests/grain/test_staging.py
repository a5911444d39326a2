"""Expected values are worked out by hand, or counted from the files' own lines."""

import datetime as dt
import gzip
import multiprocessing
from concurrent.futures import ProcessPoolExecutor
from unicodedata import normalize

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from aqlib import InputError, grain
from aqlib.config.grain import GrainSettings
from aqlib.grain.sample import HEADER, write_sample
from tests.saving import resaved

CLEAN = (
    HEADER
    + "A-001,wheat,13.5,00123456789,2025-01-02,,good\n"
    + "A-001,wheat,14.25,00123456789,2025-01-31,2025-02-03,spoilage\n"
    + "A-002,flax,8,98765432101,2025-01-05,,degraded\n"
)
RUSSIAN = (
    "Отчёт о хранении зерна\r\n\r\n"
    "Силос;Культура;Влажность, %;Фермер;Дата замера;Дата отгрузки;Состояние\r\n"
    "А-001;Пшеница;13,5;123456789;02.01.2025;;Хорошее\r\n"
    "А-001;пшеница;14,25;123456789;31.01.2025;03.02.2025;Порча\r\n"
    "А-002;Лён;8;98765432101;05.01.2025;-;ухудшение\r\n"
    "Итого;;;;;;\r\n"
)
EXPECTED = {
    "bin_id": ["A-001", "A-001", "A-002"],
    "reading_date": [dt.date(2025, 1, 2), dt.date(2025, 1, 31), dt.date(2025, 1, 5)],
    "grain_type": ["wheat", "wheat", "flax"],
    "moisture_pct": [13.5, 14.25, 8.0],
    "farmer_id": ["00123456789", "00123456789", "98765432101"],
    "dispatch_date": [None, dt.date(2025, 2, 3), None],
    "quality_status": ["good", "spoilage", "degraded"],
}
SAVED = {
    "clean": CLEAN.encode(),
    "gzip": gzip.compress(CLEAN.encode()),
    **{f"russian {code}": RUSSIAN.encode(code) for code in ("cp1251", "utf-8-sig", "utf-16")},
    "capitals and tabs": CLEAN.upper().replace(",", "\t").encode(),
    "typed by hand": CLEAN.replace("good", " Good.").replace("13.5", "１３.５").encode(),
    "percent signs": CLEAN.replace(".5,", ".5%,").replace(",8,", ",8 %,").encode(),
    "fractions": CLEAN.replace("13.5", ".135")
    .replace("14.25", ".1425")
    .replace(",8,", ",.08,")
    .encode(),
    "a US spreadsheet": CLEAN.replace("2025-01-02", "1/2/25")
    .replace("2025-01-31", "1/31/25")
    .replace("2025-02-03", "2/3/25")
    .replace("2025-01-05", "1/5/25")
    .replace(",001", ",1")
    .encode(),
    "empty rows and trailing commas": CLEAN.replace("\n", ",\r\n,,,,,,,\r\n").encode(),
    "ids as numbers": CLEAN.replace("00123456789", "123456789.0")
    .replace("98765432101", "9.8765432101E+10")
    .encode(),
}


@pytest.mark.parametrize("saved", SAVED)
def test_a_file_reads_the_same_however_it_was_saved(saved, tmp_path):
    (tmp_path / "elevator_a.csv").write_bytes(SAVED[saved])
    staged = grain.stage(tmp_path)
    assert staged.storage.select(list(EXPECTED)).to_pydict() == EXPECTED
    assert staged.problems.empty


def test_an_export_as_spreadsheets_save_it(tmp_path):
    for way, path in resaved(CLEAN, "elevator_a.csv", tmp_path):
        staged = grain.stage(path)
        assert staged.storage.select(list(EXPECTED)).to_pydict() == EXPECTED, way
        assert staged.problems.empty, way


def test_the_sample_reconciles(sample_folder):
    lines = {path.name: path.read_text().splitlines()[1:] for path in sample_folder.glob("*.csv")}
    n_raw, n_distinct = sum(map(len, lines.values())), len(set().union(*lines.values()))
    staged = grain.stage(sample_folder)
    weather = grain.stage_weather(staged.replies)
    fact = grain.join_weather(staged.storage, weather.days).to_pandas(date_as_object=False)
    checks = grain.verify(staged, weather, fact)
    assert (len(lines), n_raw - n_distinct) == (14, 100)
    assert checks["found"].tolist()[:5] == [n_raw, 181, n_distinct, 181 + 21, n_distinct]
    assert set(checks["result"][:5]) == {"passed"}
    assert fact.groupby("elevator")["bin_id"].nunique().to_dict() == {"A": 48, "B": 36}


def test_the_sample_is_the_same_for_a_seed(sample_folder, tmp_path):
    write_sample(tmp_path)
    for path in sample_folder.iterdir():
        assert (tmp_path / "grain" / path.name).read_bytes() == path.read_bytes()


def test_every_doubtful_row_is_listed_by_line(export):
    folder = export(
        "elevator_a.csv",
        "1,wheat,135,1,2025-01-01,,good",
        "2,whaet,12,1,2025-01-01,,good",
        "3,wheat,12,1,2025-01-01,,fine",
        "4,wheat,12,1,2025-01-05,2025-01-04,good",
        "5,wheat,12,1.23457E+10,2025-01-01,soon,good",
        ",wheat,12,1,2025-01-01,,good",
        "7,wheat,12,1,2025-02-30,,good",
        "8,wheat,12",
        "9,wheat,NA,1,2025-01-01,,good",
    )
    staged = grain.stage(folder)
    assert staged.problems[["source_line", "problem"]].to_numpy().tolist() == [
        [2, "impossible moisture"],
        [3, "unknown grain"],
        [4, "unknown status"],
        [5, "dispatch before reading"],
        [6, "rounded farmer id"],
        [6, "unusable dispatch date"],
        [7, "unusable bin id"],
        [8, "unusable reading date"],
        [9, "damaged row"],
    ]
    assert staged.files.filter(like="rows_").iloc[0].tolist() == [9, 6, 0, 3]
    assert staged.storage["moisture_pct"].to_pylist() == [None, 12, 12, 12, 12, None]
    with pytest.warns(UserWarning, match="9 problems .* elevator_a.csv, line 2"):
        grain.read(folder)


@pytest.mark.parametrize("first", ["good", "spoilage"])
def test_a_conflict_keeps_the_worst_and_lists_both(export, first):
    other = {"good": "spoilage", "spoilage": "good"}[first]
    export("elevator_a_1.csv", *[f"1,wheat,12,1,2025-01-01,,{first}"] * 2)
    staged = grain.stage(export("elevator_a_2.csv", f"A-01,wheat,12,1,2025-01-01,,{other}"))
    assert staged.storage["quality_status"].to_pylist() == ["spoilage"]
    assert sorted(staged.problems["action"]) == ["row kept", "row left out"]
    assert staged.files.filter(like="rows_").sum().tolist() == [3, 1, 1, 1]


def test_a_mistyped_year_does_not_become_today(export):
    rows = [f"{n},wheat,12,1,2025-01-01,,good" for n in range(60)]
    staged = grain.stage(export("elevator_a.csv", *rows, "1,wheat,12,1,2052-01-02,,good"))
    assert staged.problems[["source_line", "value"]].to_numpy().tolist() == [[62, "2052-01-02"]]
    assert staged.storage.num_rows == 60


def test_a_mistyped_year_is_found_among_short_daily_exports(export):
    for day, year in ((1, 2025), (2, 2025), (3, 2026)):
        rows = [f"{n},wheat,12,1,2025-01-0{day},,good" for n in range(30)]
        folder = export(f"elevator_a_{day:02}.csv", *rows, f"30,wheat,12,1,{year}-01-0{day},,good")
    staged = grain.stage(folder)
    assert staged.problems[["source_line", "value"]].to_numpy().tolist() == [[32, "2026-01-03"]]
    assert staged.files["rows_rejected"].tolist() == [0, 0, 1]


@pytest.mark.parametrize("blank", ["", "NA", "-", "-999", "н/д"])
def test_a_fill_value_is_no_farmer_and_no_elevator(tmp_path, blank):
    row = f"{blank},1,wheat,{blank},{blank},2025-01-01,{blank},good"
    (tmp_path / "north.csv").write_text(f"elevator,{HEADER}{row}\n", encoding="utf-8")
    (found,) = grain.read(tmp_path).itertuples()
    assert found.bin_id == "NORTH-001"
    assert pd.isna([found.farmer_id, found.moisture_pct, found.dispatch_date]).all()


def test_a_name_from_macos_is_the_same_elevator(export):
    folder = export(normalize("NFD", "элеватор_Костанай.csv"), "1,wheat,12,1,2025-01-01,,good")
    assert grain.read(folder)["bin_id"].tolist() == ["КОСТАНАЙ-001"]


def test_ambiguous_dates_need_the_setting(export):
    folder = export("elevator_a.csv", "1,wheat,12,1,01/02/2025,,good")
    with pytest.raises(InputError, match=r"line 2.*grain\.date_order"):
        grain.read(folder)
    day = grain.read(folder, GrainSettings(date_order="day-first"))["reading_date"][0]
    assert day == pd.Timestamp("2025-02-01")


@pytest.mark.parametrize("heading", HEADER.strip().split(","))
def test_a_missing_column_is_named(heading, tmp_path):
    (tmp_path / "a.csv").write_text(CLEAN.replace(heading, "other"))
    with pytest.raises(InputError, match=f"a.csv, line 1: the header lacks {heading}"):
        grain.read(tmp_path)


def test_processes_give_the_same_table(sample_folder):
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        assert (
            grain.stage(sample_folder, executor=pool).storage == grain.stage(sample_folder).storage
        )


@given(
    st.sampled_from(sorted(SAVED)), st.integers(0, 500), st.integers(0, 500), st.binary(max_size=4)
)
def test_a_damaged_file_is_accounted_for_or_refused(tmp_path_factory, saved, start, length, noise):
    content = SAVED[saved]
    start = len(content) - start % len(content)
    path = tmp_path_factory.mktemp("damaged") / "elevator_a.csv"
    path.write_bytes(content[:start] + noise + content[start + length % 60 :])
    try:
        staged = grain.stage(path)
    except InputError as error:
        assert "elevator_a.csv" in str(error)
    else:
        read, kept, duplicate, rejected = staged.files.filter(like="rows_").sum()
        assert (read, kept) == (kept + duplicate + rejected, staged.storage.num_rows)


@pytest.mark.parametrize("bin_id", ["12-Jan", "Jan-45", "01.дек", "1/12/2025", "2025-01-12"])
def test_a_bin_that_a_spreadsheet_made_a_date_is_not_a_new_bin(export, bin_id):
    rows = (f"{written},wheat,12,1,2025-01-02,,good" for written in ("1-12", bin_id))
    staged = grain.stage(export("elevator_a.csv", *rows))
    assert staged.storage["bin_id"].to_pylist() == ["A-001-012"]
    assert staged.problems[["problem", "value"]].to_numpy().tolist() == [
        ["unusable bin id", bin_id]
    ]
