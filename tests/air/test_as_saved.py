"""Invented files in each air format: saved again, damaged, or with a stamp beyond reason."""

import contextlib
import re

import pandas as pd
import pytest

from aqlib import InputError, air, aqs, io
from aqlib.air.ingest.files import FileReport, Reading, read_file
from aqlib.air.merge import site_lists
from aqlib.air.naaqs.epa_workbooks import epa_values_in
from aqlib.config.air import AirSettings
from aqlib.weather import station_lists
from tests.saving import damaged, resaved


def hours(header, row):
    return header + "".join(row.format(h=hour) + "\n" for hour in (3, 4))


SITE = "State Code,County Code,Site Num,Parameter Code,POC,Date Local,Units of Measure"
RD = "RD|I|06|069|0003|44201|1|1|008|087|20230713|0{h}:00|4{h}.5" + "|" * 15
CLOCK = ",".join(f"{hour:02}:00" for hour in range(24))
# Each holds 0.0435 ppm of ozone first.
OBSERVATIONS = {
    "hourly.csv": hours(
        f"{SITE},Time Local,Sample Measurement\n",
        "06,069,0003,44201,1,2023-07-13,Parts per million,0{h}:00,0.04{h}5",
    ),
    "daily.csv": hours(
        f"{SITE},Sample Duration,Observation Count,Arithmetic Mean,1st Max Value\n",
        "06,069,0003,44201,1,2023-07-1{h},ppm,8-HR RUN AVG BEGIN HOUR,17,0.03,0.04{h}5",
    ),
    "download.csv": hours(
        "Date,Site ID,POC,Daily Max 8-hour Ozone Concentration,Units,Daily Obs Count,"
        "AQS Parameter Code\n",
        "07/1{h}/2023,060690003,1,0.04{h}5,ppm,17,44201",
    ),
    "rd.csv": hours("", RD),
    "tamis.csv": hours("AQS Raw Data (RD) Transaction Report\nRun By: TAMIS User\n", RD),
    "plain.csv": hours(
        "site,parameter,datetime,value,units\n", "060690003,O3,2023-07-13 0{h}:00,4{h}.5,ppb"
    ),
    "wide.csv": hours(
        "Site ID,Datetime - CST,TCEQ Ozone (ppb)\n", "1070,2023-07-13 0{h}:00:00-06:00,4{h}.5"
    ),
    "airnow.csv": hours("", "07/13/23|0{h}:00|060690003|Peak|-8|OZONE|PPB|4{h}.5|An agency"),
    "aqobs.csv": hours(
        "AQSID,GMTOffset,ValidDate,ValidTime,OZONE,OZONE_Unit\n",
        "060690003,-8,07/13/2023,0{h}:00,4{h}.5,PPB",
    ),
    "openaq.csv": hours(
        "location_id,parameter,value,unit,datetimeUtc,timezone\n",
        "8,o3,0.04{h}5,ppm,2023-07-13T0{h}:00:00Z,America/Chicago",
    ),
    "480290052_ozone.csv": hours(f"Date,{CLOCK}\n", "07/1{h}/2023,4{h}.5,LIM" + ",40" * 22),
}


def listed(module, path):
    (source,) = io.discover(path)
    header = module.find_header(source)
    rows = pd.DataFrame(module.read(source, header) if header else ())
    return rows.drop(columns=["kind", "is_preferred"], errors="ignore")


def airnow_sites(path):
    found = aqs.recognise(io.discover(path)[0])
    blocks = found.blocks(aqs.ReadOptions()) if found else ()
    return pd.DataFrame([fact[:3] for block in blocks for fact in block.facts])


# The reader, the file, and what its first row must hold.
LISTS = {
    "monitors": (
        air.read_monitors,
        "aqsid,parameter_code,poc,primary_begin,primary_end,every_n_days\n"
        "060690003,88101,1,2023-07-13,9999-12-31,3\n060690003,88101,2,2019-02-01,2023-07-12,6\n",
        ["060690003", 3, pd.Timestamp("2023-07-13")],
    ),
    "sites": (
        lambda path: listed(site_lists, path),
        "aqsid,latitude,longitude\n060690003,36.4832,-121.1569\n1070,28.88,-97.89\n",
        ["060690003", -121.1569],
    ),
    "stations": (
        lambda path: listed(station_lists, path),
        "USAF,WBAN,STATION NAME,LAT,LON\n010230,00164,North,+69.0561,+018.54\n",
        ["010230-00164", 69.0561],
    ),
    "AirNow's sites": (
        airnow_sites,
        "060690003|O3|0003|Peak|Active|CA1|An agency|R9|36.48|-121.15|335|-8.00|US" + "|" * 10,
        ["060690003", "Peak"],
    ),
    "EPA's values": (
        lambda path: epa_values_in(io.discover(path)[0]).to_pandas().drop(columns="annual"),
        "Table 6. Monitor-level History for the 1987 24-hour PM10 NAAQS\n\n"
        'AQS Site ID,POC,"2020-2022 ENE [1,2]",2021 2023 ENE\n060690003,1,0.3,1.7\n',
        ["060690003", "pm10_24hr", 2022, 0.3],
    ),
}


def written(folder, name, content):
    (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return folder / name


@pytest.mark.parametrize("name", OBSERVATIONS)
def test_observations_however_they_are_saved(tmp_path, name):
    clean = air.read(written(tmp_path, name, OBSERVATIONS[name])).drop(columns="source_file")
    assert clean["value"][0] == pytest.approx(0.0435)
    for way, path in resaved(OBSERVATIONS[name], name, tmp_path):
        pd.testing.assert_frame_equal(air.read(path).drop(columns="source_file"), clean, obj=way)


@pytest.mark.parametrize("kind", LISTS)
def test_lists_however_they_are_saved(tmp_path, kind):
    read, text, first = LISTS[kind]
    clean = read(written(tmp_path, "list.csv", text))
    assert set(first) <= set(clean.iloc[0].dropna())
    for way, path in resaved(text, "list.csv", tmp_path):
        pd.testing.assert_frame_equal(read(path), clean, obj=way)


def test_a_short_site_id_is_the_same_in_every_table(tmp_path):
    observations = air.read(written(tmp_path, "wide.csv", OBSERVATIONS["wide.csv"]))
    read, text, _ = LISTS["sites"]
    assert read(written(tmp_path, "sites.csv", text))["aqsid"][1] == "1070"
    assert {*observations["aqsid"], *air.design_values(observations)["aqsid"]} == {"1070"}


@pytest.mark.parametrize("name", OBSERVATIONS)
def test_damaged_observations_are_accounted_for_or_refused(tmp_path, name):
    reading = Reading.of(AirSettings())
    for content in damaged(OBSERVATIONS[name], 25):
        report, (source,) = FileReport(name), io.discover(written(tmp_path, name, content))
        n_kept = sum(map(len, read_file(source, reading, report)))
        if report.status == "read":
            assert report.rows_read == n_kept + sum(report.rejected.values()), content
        else:
            assert report.message.startswith(name) or report.status == "companion", content


@pytest.mark.parametrize("kind", LISTS)
def test_a_damaged_list_gives_no_new_rows_or_is_refused(tmp_path, kind):
    read, text, _ = LISTS[kind]
    n_rows = len(read(written(tmp_path, "list.csv", text)))
    for content in damaged(text, 25):
        with contextlib.suppress(InputError):
            assert len(read(written(tmp_path, "list.csv", content))) <= n_rows, content


def test_a_stamp_in_the_year_1_or_9999_is_refused_quickly(tmp_path, capped):
    texts = {name: text.replace("/23|", "/2023|") for name, text in OBSERVATIONS.items()}
    texts["monitors.csv"] = LISTS["monitors"][1]
    paths = []
    for year in ("0001", "9999"):
        (tmp_path / year).mkdir()
        paths += [
            written(tmp_path / year, name, text.replace("2023", year, 1))
            for name, text in texts.items()
        ]
        paths += [f"{function} {year}" for function in ("design_values", "daily", "exclusions")]
    code = """
import numpy as np, pandas as pd
if path.endswith(".csv"):
    (air.read_monitors if path.endswith("monitors.csv") else air.read)(path)
else:
    function, year = path.split()
    stamps = np.array([f"{year}-07-13", "2023-07-13"], "datetime64[s]")
    rows = pd.DataFrame({"aqsid": "060690003", "parameter_code": "44201", "datetime": stamps})
    rows = rows.assign(value=0.04, units="ppm")
    if function == "exclusions":
        air.design_values(rows[1:], exclusions=rows)
    else:
        getattr(air, function)(rows)
"""
    for path, message in zip(paths, capped(code, *paths), strict=True):
        assert re.search("outside the years 1900 to 2100", message), (path, message)


def test_epas_real_site_list(reference):
    sites = listed(site_lists, reference / "naaqs" / "data" / "reference" / "aqs_sites.zip")
    # The file's first row.
    assert sites.loc[0, ["aqsid", "lat", "utc_offset_hours"]].tolist() == [
        "010010001",
        32.437458,
        -6,
    ]


def test_a_compact_date_shown_with_thousands_separators(tmp_path):
    path = written(tmp_path, "rd.csv", OBSERVATIONS["rd.csv"].replace("20230713", "20,230,713"))
    assert air.read(path)["datetime"][0] == pd.Timestamp("2023-07-13 03:00")


def test_airnows_named_columns_are_not_taken_for_its_sites(tmp_path):
    text = "AQSID,SiteName,EPARegion,DataSource,Status,GMTOffset,ValidDate,ValidTime,NO2,NO2_Unit\r"
    text += "060690003,Peak,R9,An agency,Active,-8,07/13/2023,03:00,7,PPB\r"
    assert air.read(written(tmp_path, "a.csv", text))["value"].tolist() == [7]


@pytest.mark.parametrize("source", ["Air Now", "AIRNOW.", "\uff21irNow", "openaq"])
def test_a_preliminary_source_however_it_is_typed(tmp_path, source):
    text = OBSERVATIONS["download.csv"].replace("Date,", "Source,Date,")
    text = text.replace("07/13", f"{source},07/13").replace("07/14", "AQS.,07/14")
    rows = air.read(written(tmp_path, "a.csv", text))
    assert rows["is_regulatory"].tolist() == [False, True]
    assert rows["data_source"][1] == "EPA"


@pytest.mark.parametrize(
    ("name", "old", "new"),
    [
        ("rd.csv", "44201", "4.4201E+04"),
        ("rd.csv", "44201", "\uff14\uff14\uff12\uff10\uff11"),
        ("airnow.csv", "060690003", "60690003.0"),
        ("airnow.csv", "060690003", "60,690,003"),
        ("airnow.csv", "07/13/23", "13-Jul-23"),
        ("airnow.csv", "07/13/23", "45120"),
        ("wide.csv", "(ppb)", "\uff08ppb\uff09"),
        ("wide.csv", "TCEQ Ozone (ppb)", "o3_ppb"),
        ("wide.csv", "TCEQ Ozone (ppb)", "TCEQ.Ozone..ppb."),  # As R's read.csv renames it.
        ("480290052_ozone.csv", "LIM", "LIM."),
    ],
)
def test_a_cell_spelled_another_way(tmp_path, name, old, new):
    clean = air.read(written(tmp_path, name, OBSERVATIONS[name]))
    respelled = air.read(written(tmp_path, name, OBSERVATIONS[name].replace(old, new)))
    pd.testing.assert_frame_equal(respelled, clean)


@pytest.mark.parametrize(
    ("columns", "cells"), [("parameter,value,units", "O3,4{h},ppb"), ("Ozone (ppb)", "4{h}")]
)
def test_a_column_of_dates_does_not_hide_the_stamps(tmp_path, columns, cells):
    text = hours(
        f"No.,site,date,datetime,{columns}\n", "1,Roof,2023-07-13,2023-07-13 0{h}:00," + cells
    )
    assert air.read(written(tmp_path, "a.csv", text))["datetime"].dt.hour.tolist() == [3, 4]


def test_a_grid_with_its_columns_in_another_order(tmp_path):
    name = "480290052_ozone.csv"
    clean = air.read(written(tmp_path, name, OBSERVATIONS[name]))
    text = "".join(",".join(row.split(",")[::-1]) + "\n" for row in OBSERVATIONS[name].split())
    pd.testing.assert_frame_equal(air.read(written(tmp_path, name, text)), clean)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("site,datetime,O3 (ppb),NO2\nRoof,2023-07-13 03:00,41,7\n", "NO2 has no unit"),
        (
            "site,date,timestamp,O3 (ppb)\nRoof,2023-07-13,2024-01-05 09:12,41\n",
            "days from the row",
        ),
        (OBSERVATIONS["480290052_ozone.csv"].replace("05:00,", ""), "a column for each hour"),
        (OBSERVATIONS["airnow.csv"].replace("060690003", "6.07E+07"), "spreadsheet has rounded"),
        (
            "site,datetime,O3 (ppb)\nRoof,2023-07-13 03:00,41\nROOF,2023-07-13 04:00,42\n",
            "'Roof' in a.csv is nearly 'ROOF'",
        ),
    ],
)
def test_what_would_be_lost_or_split_is_refused(tmp_path, text, cause):
    with pytest.raises(InputError, match=cause):
        air.read(written(tmp_path, "a.csv", text))


def test_a_monitor_reply_short_of_its_stated_records_is_refused(tmp_path):
    record = (
        '{"site": "060690003", "parameter_code": "88101", "poc": 1, "naaqs_primary_monitor": "Y"}'
    )
    reply = '{"Header": [{"status": "Success", "rows": N}], "Data": [' + record + "]}"
    assert len(air.read_monitors(written(tmp_path, "a.json", reply.replace("N}", "1}")))) == 1
    with pytest.raises(InputError, match="1 of 2 records"):
        air.read_monitors(written(tmp_path, "a.json", reply.replace("N}", "2}")))
