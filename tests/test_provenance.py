import json
from pathlib import PurePosixPath, PureWindowsPath

import pytest

from aqlib.provenance import redact

STUDY = PureWindowsPath(r"C:\Users\Ana María\study")


@pytest.mark.parametrize(
    "spelled",
    [
        str(STUDY),
        repr(str(STUDY)),
        json.dumps(str(STUDY), ensure_ascii=False),
        STUDY.as_posix().lower(),
    ],
)
def test_a_windows_folder_is_removed_however_it_is_spelled(spelled):
    assert redact(spelled, STUDY).strip("'\"") == "."


def test_a_folder_that_only_starts_alike_is_left():
    assert redact("/srv/a/x /srv/ab /b/srv/a", PurePosixPath("/srv/a")) == "./x /srv/ab /b/srv/a"


@pytest.mark.parametrize(
    "address",
    [
        "postgresql://ana:blue%40fox42@db/aq",
        "postgresql://db/aq?password=blue%40fox42&user=ana",
        "host=db password='blue@fox42' user=ana",
    ],
)
def test_the_password_in_a_database_address_is_removed(monkeypatch, address):
    monkeypatch.setenv("AQ_POSTGRES_URL", address)
    assert redact(f"{address} refused blue@fox42") == "[secret] refused [secret]"
