"""The two notebooks, run as a user runs them."""

import re
import shutil

import pandas as pd
import pytest

from aqlib import Workspace, grain
from aqlib.config.grain import GrainSettings
from aqlib.grain import findings, tables
from aqlib.store import to_frame

HOSTILE = "<script>alert(1)</script>"


def shared_text(workspace):
    files = [path for path in (workspace / "reports").rglob("*") if path.is_file()]
    texts = {path: path.read_text(encoding="utf-8", errors="replace") for path in files}
    return {path: re.sub(r'base64,[^"]*', "", text) for path, text in texts.items()}


def test_pages_hide_accounts_and_markup_and_a_rerun_changes_nothing(
    workspace, export, run_all, sample_folder, sample
):
    accounts = set(sample[0]["farmer_id"])
    shifted = min(accounts)
    folder = export(
        "elevator_a_late.csv",
        f"90,{HOSTILE},15,{shifted},2025-06-29,,good",
        f"90,{HOSTILE},15,{shifted},2025-06-30,,spoilage",
        *(f"{n},{shifted},{shifted},{shifted},2025-06-30,,=1+1" for n in range(91, 100)),
    )
    shutil.copytree(sample_folder, folder, dirs_exist_ok=True)

    def stored():
        paths = (workspace / "data/parquet").rglob("*.parquet")
        return {path: path.read_bytes() for path in paths if "pipeline_runs" not in str(path)}

    assert run_all(workspace, "--only", "grain").returncode == 0
    first, shared = stored(), shared_text(workspace)
    attached = [text for path, text in shared.items() if path.suffix == ".csv"]
    assert sum("Farmer 1" in text for text in attached) >= 3
    assert not [path for path, text in shared.items() if any(each in text for each in accounts)]
    pages = "".join(text for path, text in shared.items() if path.suffix == ".html")
    assert "&lt;script&gt;" in pages and HOSTILE not in pages
    assert set(Workspace(workspace).table("bin_risk")["farmer_id"]) <= accounts

    again = run_all(workspace, "--only", "grain", "--force", env={"TZ": "Pacific/Auckland"})
    assert again.returncode == 0
    assert stored() == first


def test_one_dispatched_reading_and_no_weather_get_sentences(workspace, export, run_all):
    export("bins.csv", "1,wheat,,,2025-01-01,2025-01-01,good")
    result = run_all(workspace, "--only", "grain")
    assert result.returncode == 0, result.stdout
    pages = "".join(shared_text(workspace).values())
    for sentence in ("aqlib fetch grain", "No lot was seen", "too few days", "No bin holds grain"):
        assert sentence in pages


def test_masking_can_be_turned_off(readings):
    storage = pd.concat([readings("g", "A-1", "2025-01-02"), readings("g", "A-2", farmer_id="9")])
    for settings, shown in (
        (None, ["Farmer 2", "Farmer 1"]),
        (GrainSettings(mask_farmer_ids=False), ["00000000001", "9"]),
    ):
        masked = grain.mask_farmers(storage, grain.summarise(storage, settings), settings)
        assert masked["farmer"].tolist() == shown


def test_the_spot_check_counts_days_once_and_excludes_its_limits():
    fact = pd.DataFrame(
        {
            "location": "here",
            "reading_date": pd.to_datetime([0, 0, 1, 2, 3], unit="D"),
            "quality_status": ["spoilage", "spoilage", "spoilage", "good", "good"],
            "temperature_2m_mean": [-20, -20, -15, -20, 0],
            "temperature_2m_min": [-25, -25, -20, -25, -5],
            "relative_humidity_2m_mean": [85, 85, 85, 80, 85],
            "has_weather": True,
        }
    )
    shares = grain.spot_check(fact)[["share_of_spoiled", "share_of_days"]]
    assert shares.to_numpy().tolist() == [[2 / 3, 1 / 4], [1, 1 / 2]]


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("has_weather", [True, False])
@pytest.mark.parametrize(
    ("row", "as_of", "n_bins"),
    [
        ("1,wheat,12,1,2025-01-05,2025-01-01,good", None, 0),
        ("1,,,,2025-01-05,,", None, 1),
        ("1,flax,12,1,2025-01-05,,spoilage", None, 1),
        ("1,flax,12,1,2025-01-05,,good", "2024-01-01", 0),
        ("1,flax,12,1,2026-01-05,,good", None, 1),
    ],
)
def test_thin_records_give_tables_and_sentences(export, sample, has_weather, row, as_of, n_bins):
    settings = GrainSettings(as_of=as_of, grain_temperature_c=10)
    storage = to_frame(grain.stage(export("a.csv", row)).storage)
    given = storage, sample[1] if has_weather else sample[1][:0], settings
    onsets = tables.SPOILAGE_ONSETS.conform(grain.onsets(*given)).to_pandas()
    tests, bins, air = (
        grain.association(*given),
        grain.bin_risk(*given),
        grain.aeration_days(*given),
    )
    summary = grain.summarise(storage, settings)
    assert tables.BIN_RISK.conform(bins).num_rows == n_bins
    assert "no warning" not in set(bins["level"])
    assert len(grain.mask_farmers(bins, summary, settings)) == n_bins
    assert findings.what_spoiled(storage, onsets).startswith("No ")
    assert "too few days" in findings.weather_verdict(tests, settings)
    assert ("A-001" in findings.dispatch_warning(storage)) == ("2025-01-01" in row)
    assert "no past onset" in findings.record_sentence(grain.risk_record(*given))
    assert grain.plot_association(tests) is None and grain.plot_months(summary) is None
    assert (grain.plot_onsets(onsets, air) is None) == air.empty
