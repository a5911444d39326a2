import pytest

from aqlib.io import fingerprints


@pytest.mark.parametrize("size", [99, 100, 101, 250])
def test_every_byte_of_a_file_read_in_stretches_counts(tmp_path, monkeypatch, size):
    monkeypatch.setattr(fingerprints, "BYTES_IN_A_STRETCH", 100)
    contents = [bytes(size), bytes(size + 1)]
    contents += [bytes(place) + b"x" + bytes(size - place - 1) for place in range(size)]
    for number, content in enumerate([*contents, contents[0]]):
        (tmp_path / str(number)).write_bytes(content)
    memory = fingerprints.Fingerprints(tmp_path / "memory.json")
    *digests, of_copy = (memory.of(tmp_path / str(n)) for n in range(len(contents) + 1))
    assert len(set(digests)) == len(contents)
    assert of_copy == digests[0]
