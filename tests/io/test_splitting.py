import numpy as np
import pytest

from aqlib.io.splitting import REPEATED_TEXT, split_block


# Cells of other widths can add up to the bytes of one repeated cell.
@pytest.mark.parametrize("cells", [["1", "11", ""], ["ab", "ba", "aa"], ["é", "ee"], [""]])
def test_a_steady_field_reads_as_it_was_written(cells):
    random = np.random.default_rng(0)
    for _ in range(200):
        written = random.choice(cells, random.integers(1, 6)).repeat(random.integers(1, 3)).tolist()
        block = "".join(f"x,{cell}\n" for cell in written).encode()
        table = split_block(block, ",", 2, {"1": REPEATED_TEXT}, steady=["1"])
        assert table["1"].to_pylist() == written
