"""Windows refuses to move what is open. Here the refusal is simulated."""

from pathlib import Path

import pytest

from aqlib.io import atomic


@pytest.fixture
def refuse(monkeypatch):
    def first(n_moves):
        refusals, replace = [PermissionError()] * n_moves, Path.replace

        def refusing(source, target):
            if refusals:
                raise refusals.pop()
            return replace(source, target)

        monkeypatch.setattr(Path, "replace", refusing)

    return first


def write(target, text):
    with atomic.replacing(target) as draft:
        draft.mkdir()
        (draft / "a").write_text(text)


def test_a_scanner_s_brief_hold_is_waited_out(tmp_path, refuse):
    write(tmp_path / "table", "old")
    refuse(2)
    write(tmp_path / "table", "new")
    assert [path.read_text() for path in tmp_path.glob("*/a")] == ["new"]


def test_what_stays_open_is_named_and_kept(tmp_path, refuse, monkeypatch):
    monkeypatch.setattr(atomic, "PATIENCE_SECONDS", 0)
    write(tmp_path / "table", "old")
    refuse(100)
    with pytest.raises(PermissionError, match=r"^table is open elsewhere.*Close it"):
        write(tmp_path / "table", "new")
    assert [path.read_text() for path in tmp_path.glob("*/a")] == ["old"]
