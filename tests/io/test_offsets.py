"""Each stamp is 19:00 at five hours behind UTC, so midnight UTC by hand."""

import numpy as np
import pyarrow as pa
import pytest

from aqlib.io import times

CLOCKS = [
    " 19:00",
    "T19:00:00",
    "t19:00",
    "_19:00",
    ", 7:00 PM",
    " 7:00\u202fp.m.",
    " 19:00:00,000",
]
ZONES = ["-05:00", " -0500", "-05", " utc-5", " GMT-05:00", " -0500 UTC", "\u00a0-05:00 "]


@pytest.mark.parametrize(
    "stamp", [*(f"2024-05-12{clock}" for clock in CLOCKS), "20240512T1900", "20240512190000"]
)
def test_an_offset_is_kept_however_the_clock_is_spelled(stamp):
    cells = pa.array([stamp + zone for zone in ZONES])
    in_utc = times.parse_stamps(cells)[0] - times.parse_offsets(cells)
    assert (in_utc == np.datetime64("2024-05-13T00:00")).all()
    assert np.isnat(times.parse_offsets(pa.array([stamp]))).all()
