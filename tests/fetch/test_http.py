"""The client against a real server on loopback."""

import json
import time
import traceback

import pytest

from aqlib.config.fetch import FetchSettings
from aqlib.io.http import Client, DownloadError, NotFound, Refused, Service

BODY = json.dumps(list(range(500))).encode()


@pytest.fixture
def log():
    return []


@pytest.fixture
def client(log):
    return Client(FetchSettings(retry_seconds=0, attempts=6, timeout_seconds=5), log.append)


@pytest.fixture
def service(replay):
    return Service("Test", replay.url)


def test_every_passing_failure_is_retried(replay, client, service, log):
    replay.serve("/a", 429, 500, replay.cut(BODY), b"", BODY[:20] + b"Unexpected error", BODY)
    assert client.get(service, "a", check=json.loads) == list(range(500))
    causes = ["HTTP 429", "HTTP 500", "cut off", "empty", "cannot be read", ": ok"]
    assert all(cause in line for cause, line in zip(causes, log, strict=True))


def test_a_file_appears_only_when_whole(replay, client, service, tmp_path):
    target = tmp_path / "a.json"
    target.write_bytes(b"old")
    replay.serve("/a", replay.cut(BODY))
    with pytest.raises(DownloadError, match="after 6 tries"):
        client.download(service, "a", target, check=lambda path: None)
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [b"old"]
    replay.serve("/a", b"[1,", BODY)
    assert client.download(service, "a", target, check=lambda p: json.loads(p.read_bytes()))[-1]
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [BODY]


def test_lasting_failures_are_not_retried(replay, client, service):
    replay.serve("/bad", (400, b"<p>No such year</p>"))
    with pytest.raises(DownloadError, match=r"HTTP 400\. No such year"):
        client.get(service, "bad", check=bytes)
    with pytest.raises(NotFound):
        client.get(service, "absent", check=bytes)
    assert len(replay.requests) == 2


def test_a_service_that_refuses_is_not_asked_again(replay, client, service):
    replay.serve("/a", 401)
    for _ in range(2):
        with pytest.raises(Refused):
            client.get(service, "a", check=bytes)
    assert len(replay.requests) == 1


def test_ranges_and_sizes(replay, client, service):
    replay.serve("/a", BODY)
    assert client.get(service, "a", check=bytes, byte_range=(3, 10)) == BODY[3:10]
    assert client.get(service, "a", check=bytes, byte_range=(7, None)) == BODY[7:]
    assert client.size(service, "a") == len(BODY)
    replay.serve("/a", (200, BODY))
    with pytest.raises(DownloadError, match="ignored the byte range"):
        client.get(service, "a", check=bytes, byte_range=(3, 10))


def test_pacing_and_retry_after_are_kept(replay, client):
    replay.serve("/a", (429, b"", {"Retry-After": "1"}), BODY)
    paced = Service("Paced", replay.url, pause_seconds=0.2)
    for _ in range(2):
        client.get(paced, "a", check=bytes)
    first, second, third = (request.time for request in replay.requests)
    assert second - first >= 1
    assert third - second >= 0.2


def test_a_pause_until_a_far_date_ends_the_tries(replay, client, service):
    replay.serve("/a", (503, b"", {"Retry-After": "Fri, 31 Dec 2094 23:59:59 GMT"}), BODY)
    with pytest.raises(Refused, match="asks for a pause"):
        client.get(service, "a", check=bytes)


def test_a_silent_server_times_out(replay, service):
    replay.serve("/a", lambda request: time.sleep(0.5) or BODY)
    client = Client(FetchSettings(attempts=1, timeout_seconds=0.05))
    with pytest.raises(DownloadError, match="no reply in"):
        client.get(service, "a", check=bytes)


@pytest.mark.parametrize("reply", [(400, b"bad a%2Bb%40x.org A+B@x.org k3y"), 500, "cut"])
def test_credentials_are_sent_but_never_shown(replay, client, log, reply):
    credentials = {"email": "a+b@x.org", "key": "k3y"}
    service = Service("Test", replay.url, secret_parameters=credentials)
    replay.serve("/a", replay.cut(BODY) if reply == "cut" else reply)
    with pytest.raises(DownloadError) as caught:
        client.get(service, "a", {"year": 2024}, check=bytes)
    assert replay.requests[0].query == {"year": "2024", **credentials}
    shown = "".join([*log, *traceback.format_exception(caught.value), repr(service)])
    assert "year=2024" in shown
    assert "x.org" not in shown and "k3y" not in shown
    assert caught.value.__context__ is None


def test_a_key_in_a_header_does_not_follow_a_redirect(replay, client):
    replay.serve("/a", (302, b"", {"Location": "/b"}))
    replay.serve("/b", BODY)
    assert client.get(Service("Open", replay.url), "a", check=bytes) == BODY
    with pytest.raises(DownloadError, match="HTTP 302"):
        client.get(Service("Paid", replay.url, secret_headers={"X-Key": "k3y"}), "a", check=bytes)
    assert [request.path for request in replay.requests] == ["/a", "/b", "/a"]
