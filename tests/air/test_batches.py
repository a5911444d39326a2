"""However states are joined into batches, each site's day is the mean of its constant hours."""

import pandas as pd
import pytest

import aqlib
from aqlib.air import summaries
from aqlib.air.ingest import batching
from aqlib.air.ingest.staging import stage
from aqlib.air.tables.observations import POLLUTANT_OBSERVATIONS
from aqlib.air.tables.summaries import POLLUTANT_DAILY

# No two years have the same first and last states.
DAYS = [
    ("010030010", "2023-06-01", 1.0),
    ("060690003", "2023-06-01", 2.0),
    ("060690003", "2024-06-01", 3.0),
    ("220330009", "2025-06-01", 4.0),
    ("480290052", "2024-06-01", 5.0),
    ("530330080", "2025-06-01", 6.0),
]


@pytest.mark.parametrize(("least_rows", "n_files"), [(1, 6), (48, 5), (50_000, 3)])
def test_small_states_share_files_and_keep_their_order(tmp_path, monkeypatch, least_rows, n_files):
    monkeypatch.setattr(batching, "LEAST_ROWS_IN_A_BATCH", least_rows)
    monkeypatch.setattr(summaries, "LEAST_PART_BYTES", 1)
    (raw := tmp_path / "data/raw/air").mkdir(parents=True)
    (tmp_path / "config.yaml").write_text("{}")
    rows = [f"{s},88101,{d},{h:02}:00,{v},ug/m3" for s, d, v in DAYS[::-1] for h in range(24)]
    (raw / "pm.csv").write_text("\n".join(["site,parameter,date,time,value,units", *rows, ""]))
    ws = aqlib.Workspace(tmp_path)

    staged = stage(ws.sources("air"), ws.settings.air, ws.cache("files"), ws.cache("batches"))
    ws.save(POLLUTANT_OBSERVATIONS, staged.observations)
    pieces = ws.pieces("pollutant_observations")
    parts = summaries.summaries_of_store(pieces, ws.cache("days"), ws.cache("parts"), 0.75)
    ws.save(POLLUTANT_DAILY, parts)

    assert len(pieces) == n_files
    days = pd.read_csv(tmp_path / "data/csv/pollutant_daily.csv", dtype={"aqsid": str})
    assert list(days[["aqsid", "date_local", "mean"]].itertuples(index=False, name=None)) == DAYS
