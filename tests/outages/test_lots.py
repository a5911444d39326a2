"""Counties are worked on side by side in one array, and none may affect its neighbour."""

import numpy as np
import pandas as pd
import pytest

from aqlib.outages.history import batches

TABLES = ("outage_readings", "outage_blocks", "outage_events", "outage_daily", "outage_saidi")
COUNTIES = ("01001", "01003", "01005", "01007")
COUNTS = [..., None, 0, 3, 60, 2000, 9000]


@pytest.mark.parametrize("seed", range(4))
def test_counties_together_give_what_each_gives_alone(
    seed, tmp_path_factory, monkeypatch, build, series, write_readings
):
    random = np.random.default_rng(seed)
    frames = []
    for fips in COUNTIES:
        # Storms at both ends, where one county's places meet the next one's.
        counts = [9000, *(COUNTS[n] for n in random.integers(len(COUNTS), size=382)), 5000]
        silent = random.integers(250)
        counts[silent : silent + 120] = [...] * 120
        rows = series(counts, fips)
        frames.append(rows.assign(total_customers=random.choice([0, 9000, 12_000], len(rows))))
    window = {"start_date": "2024-05-07", "end_date": "2024-05-09"} if seed % 2 else {}
    results = []
    for most_places in (batches.MOST_PLACES, 1):
        monkeypatch.setattr(batches, "MOST_PLACES", most_places)
        home = tmp_path_factory.mktemp("lots")
        write_readings(home, *frames)
        results.append(build(home, "ingest", max_silence_days=1, **window))
    for name in (*TABLES, "counties"):
        together, alone = (workspace.table(name) for workspace in results)
        assert together["fips"].nunique() == len(COUNTIES)
        pd.testing.assert_frame_equal(together, alone)
