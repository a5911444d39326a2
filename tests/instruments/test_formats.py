"""Small files written by hand from the formats' descriptions, with values worked by hand."""

import gzip
import re

import numpy as np
import pandas as pd
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from aqlib import InputError, instruments
from aqlib.instruments.sample import WRITERS

# Many files here are damaged or wholly rejected on purpose.
pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
STAMP = ["2025/03/20 10:00:00"]
MIDPOINTS = 10 ** np.array([1.125, 1.375, 1.625, 1.875])
NUMBERS = np.array([1.0, 2, 0, 1])
RESAVED = {
    "crlf, utf-16": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    "gzip, title": lambda text: gzip.compress(f"Roof station\n\n{text}\n\n".encode()),
    "decimal commas": lambda text: re.sub(
        r"(?m)^(?![^\n]*(?:Sample #|PM-?2|Date/time,)).*",
        lambda line: re.sub(r"(?<=\d)\.(?=\d)", ",", line[0].replace(",", ";")),
        re.sub(r"(?m)^.*(PM-?2|Date/time,).*", lambda line: line[0].replace(",", ";"), text),
    ),
}


@pytest.mark.parametrize("name", WRITERS)
def test_each_format_is_known_by_content_however_it_is_saved(day_of, write, name):
    clean = instruments.load(write(day_of[name], "x"))
    assert clean.instrument == name
    assert len(clean.raw) == 86400 // WRITERS[name][2]
    text = day_of[name].decode(
        {"EPA": "big5", "SMPS": "cp1252", "GRIMM": "cp1252"}.get(name, "utf8")
    )
    for how, resave in RESAVED.items():
        if (name, how) != ("EPA", "decimal commas"):
            pd.testing.assert_frame_equal(instruments.load(write(resave(text))).data, clean.data)


@settings(max_examples=120, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    name=st.sampled_from(list(WRITERS)),
    cut=st.floats(0, 1),
    wounds=st.lists(
        st.tuples(st.floats(0, 1), st.integers(0, 40), st.binary(max_size=4)), max_size=3
    ),
)
def test_a_cut_or_damaged_file_gives_accounted_rows_or_a_message(day_of, write, name, cut, wounds):
    content = bytearray(day_of[name][:6000])
    for place, length, junk in wounds:
        start = int(place * len(content))
        content[start : start + length] = junk
    try:
        result = instruments.load(write(bytes(content[: int(cut * len(content))])), mean_freq="D")
    except InputError as error:
        assert "data.txt" in str(error) or "no column" in str(error)
        return
    rows = result.overview[["rows_kept", "rows_rejected", "copies"]].to_numpy().sum()
    assert rows == len(result.qc) == result.inventory["rows"].sum()


def test_a_cut_last_line_is_listed_and_the_rest_is_read(ae33, write):
    result = instruments.load(write(ae33([100, 200, 300])[:-30]))
    assert result.data["eBC"].tolist() == [100, 200]
    assert result.damaged["line"].tolist() == [9]


def test_rows_may_widen_but_not_run_together(ae33, write):
    *head, first, second, third, fourth = ae33([100, 200, 300, 400]).splitlines()
    lines = [*head, first, second + " 5 6 7", third[:26] + fourth, ""]
    result = instruments.load(write("\n".join(lines)))
    assert result.data["eBC"].tolist() == [100, 200]
    assert result.raw["Field 70"].iloc[1] == 7
    assert len(result.damaged) == 1


def test_the_database_dump_keeps_serial_numbers_apart(write):
    def row(serial, bc, status):
        times = "7/31/2022 11:59:00 PM|8/1/2022 12:00:00 AM|10|7/20/2022 9:24:54 AM"
        fields = [*[9] * 21, *[1, 2, bc] * 7, *[0] * 20, status, 40, 1, 1, 1, 1]
        return f"{serial}|1|{times}|{'|'.join(map(str, fields))}\n"

    data = instruments.load(write(row("AE33-S10-00001", 50, 0) + row("AE33-S10-00002", 70, 3))).data
    assert data["serial"].tolist() == ["AE33-S10-00001", "AE33-S10-00002"]
    np.testing.assert_array_equal(data["eBC"], [50, np.nan])
    assert set(data.index) == {pd.Timestamp("2022-07-31 23:59")}


def test_minus_999_is_noise_among_noise_and_otherwise_missing(ae33, write):
    rows = [(-900, -950, -980, -990, -995, -999, -1100), (500, 500, 500, 500, 500, -999, 500)]
    np.testing.assert_array_equal(instruments.load(write(ae33(rows))).data["eBC"], [-999, np.nan])


@pytest.mark.parametrize(
    ("units", "weight", "values"),
    [
        ("dw/dlogDp", "Number", 4 * NUMBERS),
        ("Concentration (DW)", "Number", NUMBERS),
        ("Percent Concentration", "Number", 25 * NUMBERS),
        ("dW/dlogDp", "Diameter", 4 * NUMBERS * MIDPOINTS / 1e6),
        ("dw/dlogDp", "Surface", 4 * NUMBERS * np.pi * MIDPOINTS**2),
        ("Concentration (DW)", "Volume", NUMBERS * np.pi / 6 * MIDPOINTS**3),
        ("Concentration (DW)", "Mass", NUMBERS * np.pi / 6 * MIDPOINTS**3 * 2e-9),
    ],
)
def test_every_smps_unit_and_weighting_gives_the_same_particles(smps, write, units, weight, values):
    result = instruments.load(write(smps(STAMP, ",".join(map(str, values)), units, weight)))
    row = result.data.iloc[0]
    # In decades, the mean is 1.4375 and the variance 0.07421875.
    expected = [4, 10**1.4375, 10 ** np.sqrt(0.07421875), MIDPOINTS[1], 1]
    names = ["total_num", "GMD_num", "GSD_num", "mode_num", "ultra_num"]
    assert row[names].tolist() == pytest.approx(expected)
    assert row["total_vol"] == pytest.approx((NUMBERS * np.pi / 6 * MIDPOINTS**3).sum())
    assert result.distribution("dS").iloc[0, 0] == pytest.approx(4 * np.pi * MIDPOINTS[0] ** 2)


def test_raw_counts_of_an_smps_are_refused(smps, write):
    with pytest.raises(InputError, match="Raw Counts, not a concentration"):
        instruments.load(write(smps(STAMP, units="Raw Counts")))


def test_scans_in_columns_read_as_scans_in_rows(smps, write):
    text = smps(["2025/03/20 10:00:00", "2025/03/20 10:06:00"])
    lines = text.splitlines()
    columns = zip(*(line.split(",") for line in lines[2:]), strict=True)
    turned = "\n".join([*lines[:2], *map(",".join, columns)])
    pd.testing.assert_frame_equal(*(instruments.load(write(each)).raw for each in (text, turned)))


def test_joined_exports_each_keep_their_own_unit(smps, write):
    second = smps(["2025/03/20 10:06:00", "bad 10:12:00"], "1,2,0,1", "Concentration (DW)")
    result = instruments.load(write(smps(STAMP) + second))
    assert result.data["total_num"].tolist() == [4, 4]
    assert result.damaged["line"].tolist() == [9]


def test_commas_in_an_error_text_do_not_lose_the_scan(smps, write):
    result = instruments.load(write(smps(STAMP, errors="Low aerosol flow,Neutralizer not active")))
    assert result.qc["Status_Text"].iloc[0] == "Low aerosol flow; Neutralizer not active"
    assert result.data["total_num"].iloc[0] == 4


@pytest.mark.parametrize(
    ("stamps", "name", "first"),
    [
        (["10/02/2023 10:00:00", "13/02/2023 10:00:00"], "a.csv", "2023-02-10"),
        (["07/10/2022 23:58:00", "07/11/2022 00:04:00"], "a.csv", "2022-07-10"),
        (["07/10/2022 23:58:00", "08/10/2022 00:04:00"], "a.txt", "2022-10-07"),
        (["10/02/2023 10:00:00"], "SMPS_20230210.txt", "2023-02-10"),
        (["10/02/23 10:00:00"], "231002.csv", "2023-10-02"),
    ],
)
def test_the_file_settles_day_and_month(smps, write, stamps, name, first):
    assert instruments.load(write(smps(stamps), name)).raw.index[0].strftime("%F") == first


def test_dates_that_nothing_settles_stop_the_load_until_a_setting_does(smps, write):
    write(smps(STAMP), "sound.txt")
    folder = write(smps(["10/02/2023 10:00:00"])).parent
    with pytest.raises(InputError, match=r"data.txt, line 4: '10/02/2023'.*date_order"):
        instruments.load(folder)
    assert instruments.load(folder, date_order="day-first").raw.index[0].month == 2


def test_aps_counts_become_concentrations_and_cut_offs(write):
    header = "Sample #,Date,Start Time,Aerodynamic Diameter,<0.523,0.898,0.965,1.037,1.114"
    row = "1,01/31/24,09:13:34,Raw Counts,5000,1000,1000,2000,0,0000 0000 0000 0000,9(#/cm³)"
    result = instruments.load(write(f"Sample Time,60\n{header},Status Flags,Total Conc.\n{row}\n"))
    # A minute at 1 L/min is 1000 cm³.
    names = ["total_num_1um", "total_num_2.5um", "total_num_all", "total_num_below_range"]
    assert result.data[names].iloc[0].tolist() == pytest.approx([2, 4, 4, 5])


@pytest.mark.parametrize(
    ("kind", "counts"),
    [("Differential", "1000,0,0,0,2000,500"), ("Cumulative", "3500,2500,2500,2500,2500,500")],
)
def test_grimm_bins_have_their_own_widths_and_midnight_is_a_bare_date(write, kind, counts):
    header = "Date/time,0.1-1.0 µm,1.0-2.0 µm,2.0-3.0 µm,3.0-4.0 µm,4.0-8.0 µm,>8.0 µm"
    text = f"Mode: Count (particle/litre),Calculation: {kind}\n{header}\n8/14/2019,{counts}\n"
    result = instruments.load(write(text.encode("cp1252")))
    assert result.data.loc["2019-08-14 00:00", "total_num_all"] == pytest.approx(3)
    assert result.distribution().iloc[0, [0, -1]].tolist() == pytest.approx([1, 2 / np.log10(2)])


def test_tsi_groups_stand_alone_with_hexadecimal_status_and_no_junk_backscatter(write):
    def group(minute, mode, status):
        scatter = (
            "6e-5,4e-5,2e-5,-1e-4,-1e-4,-1e-4" if "T" in mode else "6e-5,4e-5,2e-5,7e-6,5e-6,3e-6"
        )
        return f"T,2024,10,01,00,{minute},00\nD,{mode},1,{scatter}\nY,1,2,3,4,5,6,7,8,{status}\n"

    text = (
        group("00", "ＮＢＸＸ", "0000") + group("01", "NTXX", "0000") + group("02", "NBXX", "000A")
    )
    result = instruments.load(write(text + "T,2024,10,01,00,03,00\nB,1205"))
    np.testing.assert_allclose(result.data["sca_550"], [40, 40, np.nan, np.nan])
    np.testing.assert_allclose(result.data["BG"], [5, np.nan, np.nan, np.nan])
    assert result.qc["Status_Text"].iloc[2] == "valve fault; shutter fault"
    assert result.damaged["line"].tolist() == [11]


@pytest.mark.parametrize(
    ("month", "encoding"), [("Oct", "utf8"), ("十月", "utf8"), ("十月", "big5"), ("Okt", "utf8")]
)
def test_teom_months_are_in_the_language_of_the_pc(write, month, encoding):
    text = f"Time Stamp,PM-2.5 MC,PM-2.5 base MC\n01 - {month} - 2025 10:42:01,20,15,\n"
    data = instruments.load(write(text.encode(encoding))).data
    assert data.loc["2025-10-01 10:42:01", "Volatile_Fraction"] == 0.25


def test_a_bam_stamp_closes_its_hour_and_milligrams_are_converted(write):
    text = "Time,Conc (mg/m3),Qtot(m3)\n01/02/25 00:00,0.012,0.8\n01/02/25 01:00,1.000,0.8\n"
    result = instruments.load(write(text))
    assert result.raw.index[0] == pd.Timestamp("2025-01-02")
    assert result.data["Conc"].dropna().to_dict() == {pd.Timestamp("2025-01-01 23:00"): 12}


def test_an_xact_sample_keeps_its_start_and_true_length(write):
    keys = {"Flow Act (L/m Act)": 16, "Volume": 480, "Sample Time (min)": 60, "Alarm": 0}
    text = ", Sample Start Time = ,01/02/2024 00:30:00,\n"
    text += "At Sym, At No, Mass, Mass Unc, Concentration, Concentration Unc\nK ,19,48,4,100,8,,\n"
    text += "".join(f", {key} = ,{value},\n" for key, value in keys.items())
    row = instruments.load(write(text)).data.loc["2024-01-02 00:30"]
    assert row[["K", "K_uncert", "sample_minutes"]].tolist() == [100, 8, 30]


def test_not_detected_is_zero_and_marked_while_missing_stays_missing(write):
    text = "Time,Benzene\n2021-02-01 00:00,N.D.\n2021-02-01 01:00,-\n2021-02-01 02:00,0.5\n"
    result = instruments.load(write(text))
    assert not result.warnings
    with pytest.warns(UserWarning, match="not numbers count as missing"):
        instruments.load(write(text.replace("N.D.", "about 3")))
    np.testing.assert_array_equal(result.data["Benzene"], [0, np.nan, 0.5])
    assert list(result.qc["QC_Flag"]) == ["Not Detected", "No Data", "Valid"]


def test_a_table_of_unknown_species_is_read_only_when_named(write):
    path = write("Time,Limonene\n2021-02-01 00:00,0.5\n")
    assert instruments.take_inventory(path)["outcome"].tolist() == ["not recognised"]
    assert instruments.load(path, "voc").data["Limonene"].tolist() == [0.5]


@pytest.mark.parametrize("first_hour", [0, 1])
def test_taiwans_marks_and_negatives_touch_only_their_own_parameter(write, first_hour):
    cells = {"PM2.5": "12,99#,NA", "NO": "-.1,1,2", "RAINFALL": "NR,2,NR"}
    lines = ["測站,日期,測項," + ",".join(map(str, range(first_hour, first_hour + 24)))]
    lines += [f"新竹,2019/1/1,{name},{start}" + ",1" * 21 for name, start in cells.items()]
    data = instruments.load(write("\n".join(lines).encode("big5"))).data
    expected = [[12, -0.1, 0], [np.nan, 1, 2], [np.nan, 2, 0]]
    np.testing.assert_array_equal(data.loc["2019-01-01 00:00":"2019-01-01 02:00"], expected)


@pytest.mark.parametrize(
    "text",
    [
        "監測日期,測站,PM2.5,O3\n2024/1/1 05:00,新竹,12,30x\n",
        "監測日期,測站,測項,資料\n2024/1/1 05:00,新竹,PM2.5,12\n2024/1/1 05:00,新竹,O3,30x\n",
    ],
)
def test_taiwans_query_export_wide_or_long(write, text):
    data = instruments.load(write(text.encode("big5"))).data
    np.testing.assert_array_equal(data.loc["2024-01-01 05:00", ["PM2.5", "O3"]], [12, np.nan])


def test_like_files_read_together_give_what_each_gives_alone(smps, write):
    paths = [
        write(smps([f"{day:02}/03/2025 10:00:00"] * day, f"{day},8,0,4"), f"202503{day:02}.txt")
        for day in range(1, 15)
    ]
    paths[5] = write(smps(["03/06/2025 10:00:00"]), "20250306.txt")
    paths[11] = write(smps(["12/03/2025 10:00:00", "bad 10:06:00"]), "20250312.txt")
    together, alone = instruments.load(paths), [instruments.load(path) for path in paths]
    for table in ("raw", "data", "inventory", "damaged"):
        expected = pd.concat(getattr(each, table) for each in alone)
        found = getattr(together, table)
        pd.testing.assert_frame_equal(found, expected.set_axis(found.index), rtol=1e-12)
    cut = instruments.load(paths, start="2025-03-02", size_range=(20, 50))
    pd.testing.assert_frame_equal(cut.raw, together.raw[1:])
    assert together.data.index.day.tolist() == list(range(1, 15))


def test_a_scan_with_a_hole_is_rejected_but_a_shorter_one_is_kept(smps, write):
    results = [instruments.load(write(smps(STAMP, bins))) for bins in ("4,,0,4", ",8,0,4")]
    np.testing.assert_array_equal([r.data["total_num"].iloc[0] for r in results], [np.nan, 3])


def test_a_column_with_decimal_commas_does_not_make_thousands_of_the_others(write):
    text = "Time;Benzene;Toluene;Styrene\n2021-02-01 00:00;0,5;1.234;2.5\n"
    assert instruments.load(write(text)).data.iloc[0].tolist() == [0.5, 1.234, 2.5]
