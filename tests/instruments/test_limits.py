"""Input far beyond real use is refused by name, in a child process with little memory and time."""

import pytest

from aqlib import instruments

ROW = "2025-03-14 00:00,1\n"
TABLE = "Time,Benzene\n" + ROW


def wide(n_columns):
    return "Time,Benzene," + ",".join(f"s{number}" for number in range(n_columns)) + "\n"


REFUSED = {
    "in the years 1900 to 2100": "Time,Benzene\n9999-12-31 23:59,1\n0001-01-01 00:00,1\n",
    "longer than the limit of 16 MB": TABLE + "1," * 9_000_000,
    "over 3,000 columns": wide(20_000) + ROW,
    "far shorter than its header": wide(2_900) + ROW * 100_000,
    "over 200 instruments": "SerialNumber,StartTime,BC1,BC7,Status\n"
    + "".join(f"s{number},2025-03-14 00:00,1,2,0\n" for number in range(5_000)),
    "over 200 parameters": "監測日期,測站,測項,資料\n"
    + "".join(f"2024/1/1 05:00,a,p{number},1\n" for number in range(5_000)),
    "too many periods": TABLE + "1970-01-01 00:00,2\n",
}
# `process` is what the notebook calls.
BOTH_WAYS = """
if path.endswith(".csv"):
    instruments.load(path, mean_freq="1s")
else:
    instruments.process(aqlib.Workspace(path))
"""


def test_each_limit_is_named_by_load_and_by_a_run(capped, write):
    files, folders = [], []
    for number, text in enumerate(REFUSED.values()):
        files.append(write(text, f"{number}/data/raw/instruments/a.csv"))
        folders.append(write("instruments: {mean_freq: 1s}", f"{number}/config.yaml").parent)
    messages = capped(BOTH_WAYS, *files, *folders, megabytes=600, cpu_seconds=15)
    for cause, message in zip(2 * list(REFUSED), messages, strict=True):
        assert cause in message


@pytest.mark.parametrize("year", ["0001", "9999"])
def test_one_wild_stamp_costs_only_its_own_row(write, year):
    with pytest.warns(UserWarning, match="1 damaged line"):
        result = instruments.load(write(f"{TABLE}{year}-01-01 00:00,2\n"), mean_freq="1h")
    assert result.data["Benzene"].tolist() == [1]
    assert result.damaged["line"].tolist() == [3]
