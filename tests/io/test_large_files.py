import pytest

from aqlib import InputError, io


def cells_of(path, block_bytes=101):
    (source,) = io.discover(path)
    header = io.find_header(source, {"n": (), "name": ()}, ["n"])
    return io.read_cells(source, header, block_bytes=block_bytes)


def test_blocks_come_in_order_with_characters_split_between_them(tmp_path):
    (tmp_path / "a").write_bytes(("name,n\n" + "".join(f"Doña,{n}\n" for n in range(500))).encode())
    blocks = list(cells_of(tmp_path))
    assert len(blocks) > 40
    assert [n for cells in blocks for n in cells.numbers("n")] == list(range(500))
    assert {name for cells in blocks for name in cells.text("name").to_pylist()} == {"Doña"}


def test_a_fault_in_a_late_block_keeps_its_line_number(tmp_path):
    (tmp_path / "a").write_text("Title\nname,n\n" + "a,1\n" * 400 + "a,1,2\n" + "a,1\n" * 50)
    with pytest.raises(InputError, match="line 403"):
        list(cells_of(tmp_path))


def test_a_column_that_starts_steady_may_change_on_every_row_later(tmp_path):
    names = ["a"] * 60 + ["b", "", "a"] * 70
    (tmp_path / "a").write_text("name,n\n" + "".join(f"{name},1\n" for name in names))
    read = [name or "" for cells in cells_of(tmp_path) for name in cells.text("name").to_pylist()]
    assert read == names


@pytest.mark.parametrize("below", ["", "\nb,2\n"])
def test_an_overlong_line_is_refused_inside_a_longer_block(tmp_path, below):
    (tmp_path / "a").write_text("name,n\na," + "1" * (17 << 20) + below)
    with pytest.raises(InputError, match="longer than the limit of 16 MB"):
        list(cells_of(tmp_path, 24 << 20))
