from aqlib import Workspace


def test_small_files_are_done_in_runs_and_a_change_redoes_only_its_own(workspace):
    raw, done = workspace / "data" / "raw" / "instruments", []
    raw.mkdir(parents=True, exist_ok=True)

    def join(run, folder):
        done.append("".join(source.name for source in run))
        (folder / "text").write_text("".join(source.text() for source in run))

    def in_pairs(sources):
        return [sources[start : start + 2] for start in range(0, len(sources), 2)]

    def run_with(**files):
        done.clear()
        for name, text in files.items():
            (raw / name).write_text(text)
        space = Workspace(workspace)
        folders = space.cache("joined").map_runs(join, space.sources("instruments"), in_pairs)
        return sorted(done), "".join((folder / "text").read_text() for folder in folders)

    assert run_with(b="1", d="2", e="3", f="4", g="5") == (["bd", "ef", "g"], "12345")
    assert run_with(a="0", h="6") == (["a", "h"], "0123456")
    assert run_with(f="44") == (["ef"], "01234456")
    assert run_with(c="x") == (["bc", "d"], "01x234456")
    (raw / "e").unlink()
    assert run_with() == (["f"], "01x24456")
