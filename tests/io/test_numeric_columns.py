import numpy as np
import pytest

from aqlib import io


@pytest.mark.parametrize(
    "text",
    [
        "time,a,b\n00:00,1.5,\n\n13:00:05,-999,+02\n",
        "time;a;b\n0:00;1,5;-\n;;\n1:00:05 PM;-999;2\n",
    ],
)
def test_numeric_columns_read_alike_whether_or_not_they_are_plain(tmp_path, text):
    (tmp_path / "table.csv").write_text(text)
    (source,) = io.discover(tmp_path)
    header = io.find_header(source, {"time": [], "a": [], "b": []}, ["time"])
    (cells,) = io.read_cells(source, header, numeric=["a", "b"])
    np.testing.assert_array_equal(cells.numbers("a"), [1.5, np.nan])
    np.testing.assert_array_equal(cells.numbers("b"), [np.nan, 2])
    assert cells.clock("time").astype(int).tolist() == [0, 13 * 3600 + 5]


@pytest.mark.parametrize("numeric", [["a"], []])
@pytest.mark.parametrize("cell", ["1.#IND", "-1.#QNAN", "#NA", "-nan", "NA", "None"])
def test_each_spelling_of_not_a_number_is_missing(tmp_path, cell, numeric):
    (tmp_path / "table.csv").write_text(f"n,a\n1,1.5\n2,{cell}\n")
    (source,) = io.discover(tmp_path)
    header = io.find_header(source, {"n": [], "a": []}, ["n"])
    (cells,) = io.read_cells(source, header, numeric=numeric)
    np.testing.assert_array_equal(cells.numbers("a"), [1.5, np.nan])
