import csv
import io
import random

import pytest

from aqlib.io import folding, splitting
from aqlib.io.splitting import REPEATED_TEXT, split_block

CELLS = ["", "a", "ab", "7", "é", '"a,b"', '"a;b|"', '""', '"say ""a"""', " x "]
FLAWS = ['"', '"x', ",", "\r", "\n", "\r\n", '"a\nb"', 'a"b', "", "# note\n"]


def monitor_lines(chance, delimiter, line_end):
    """Return lines that repeat their first and last fields in runs, and their width."""
    n_head, n_middle, n_tail = chance.randint(0, 4), chance.randint(1, 2), chance.randint(0, 4)
    lines = []
    for _ in range(chance.randint(1, 3)):
        head, tail = chance.choices(CELLS, k=n_head), chance.choices(CELLS, k=n_tail)
        lines += [
            delimiter.join([*head, *chance.choices(CELLS[1:], k=n_middle), *tail]) + line_end
            for _ in range(chance.randint(400, 500))
        ]
    return lines, n_head + n_middle + n_tail


@pytest.fixture(autouse=True)
def short_runs(monkeypatch):
    monkeypatch.setattr(folding, "SHORTEST_RUN_BYTES", 256)
    monkeypatch.setattr(folding, "LINES_AT_FIRST", 16)


@pytest.mark.parametrize(("delimiter", "line_end"), [(",", "\n"), (";", "\r\n"), ("|", "\n")])
def test_repeated_ends_read_as_the_csv_module_reads_them(delimiter, line_end):
    chance, n_folded = random.Random(0), 0
    for _ in range(100):
        lines, width = monitor_lines(chance, delimiter, line_end)
        block = "".join(lines).encode()
        wanted = chance.sample(range(width), chance.randint(1, width))
        table = split_block(block, delimiter, width, {str(n): REPEATED_TEXT for n in wanted})
        rows = list(csv.reader(io.StringIO(block.decode(), newline=""), delimiter=delimiter))
        assert table.to_pydict() == {str(n): [row[n] for row in rows] for n in wanted}
        n_folded += folding.fold(block, delimiter, width) is not None
    assert n_folded > 50


def test_a_damaged_line_fares_as_in_a_block_that_is_not_folded(monkeypatch):
    chance, n_refused = random.Random(1), 0
    for _ in range(600):
        lines, width = monitor_lines(chance, ",", chance.choice(["\n", "\r\n"]))
        for row in chance.choices([0, -1, -2, 50, 51], k=chance.randint(1, 2)):
            at = chance.randrange(len(lines[row]) or 1)
            rest = lines[row][at + chance.choice([0, 1, 4]) :]
            lines[row] = lines[row][:at] + chance.choice(FLAWS) + rest
        split = ("".join(lines).encode(), ",", width, {str(n): REPEATED_TEXT for n in range(width)})
        with monkeypatch.context() as unfolded:
            unfolded.setattr(splitting, "fold", lambda *_: None)
            expected = split_block(*split)
        assert split_block(*split) == expected
        n_refused += expected is None
    assert 100 < n_refused < 550


@pytest.mark.parametrize("short", ["site,name\n", "site,,name\n", "site,\r,name\n"])
def test_a_line_with_both_ends_but_no_middle_is_refused(short):
    lines = [f"site,{n},{-n},name\n" for n in range(1, 600)]
    types = dict.fromkeys("0123", REPEATED_TEXT)
    assert folding.fold("".join(lines).encode(), ",", 4)
    lines[50] = short
    assert split_block("".join(lines).encode(), ",", 4, types) is None
