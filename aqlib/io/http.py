"""The one HTTP client: paced, retried, checked, and silent about credentials."""

import io
import re
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO, Any, TypeVar
from urllib.parse import quote, quote_plus, urljoin

import requests
import tenacity
from rich.progress import Progress
from urllib3 import Retry
from urllib3.exceptions import InvalidHeader

from aqlib.config.fetch import FetchSettings
from aqlib.errors import InputError
from aqlib.io import atomic, limits
from aqlib.provenance import __version__

Checked = TypeVar("Checked")
ByteRange = tuple[int, int | None]

CONNECT_SECONDS = 20
LONGEST_WAIT_SECONDS = 300
ERROR_BODY_BYTES = 64 * 1024
WORTH_RETRYING = {408, 425, 429, 500, 502, 503, 504}


class DownloadError(InputError):
    """A request failed for good. Other requests may still succeed."""


class NotFound(DownloadError):
    """The service has no such file."""


class Refused(DownloadError):
    """The service will answer no more today: a wrong key, a spent quota or no connection."""


class BadReply(Exception):
    """A reply that another try may mend, after at least `wait_seconds`."""

    def __init__(self, cause: str, wait_seconds: float = 0) -> None:
        super().__init__(cause)
        self.wait_seconds = wait_seconds


class _Unreachable(BadReply):
    pass


@dataclass(frozen=True)
class Service:
    """A web service and its house rules."""

    name: str
    url: str
    pause_seconds: float = 0
    """The least time from the end of one request to the start of the next."""
    secret_parameters: Mapping[str, str] = field(default_factory=dict, repr=False)
    secret_headers: Mapping[str, str] = field(default_factory=dict, repr=False)
    judge_error: Callable[[int, bytes], None] | None = None
    """Given an error's status and body, may raise something more exact than the default."""

    def scrub(self, text: str) -> str:
        """Blank the credentials, as typed and as a URL spells them."""
        secrets = [*self.secret_parameters.values(), *self.secret_headers.values()]
        spellings = {spell(each) for each in secrets if each for spell in (str, quote, quote_plus)}
        for spelling in sorted(spellings, key=len, reverse=True):
            text = re.sub(re.escape(spelling), "[secret]", text, flags=re.IGNORECASE)
        return text


class Client:
    """Makes one request at a time and writes a line to `log` for each.

    A `check` judges a complete reply and its result is returned. If it raises `BadReply`,
    `ValueError` or a reader's `InputError`, the request is tried again; a `DownloadError` is final.
    """

    def __init__(
        self,
        settings: FetchSettings,
        log: Callable[[str], None] = lambda line: None,
        progress: Progress | None = None,
    ) -> None:
        self.settings = settings
        self._log = log
        self._progress = progress or Progress(disable=True)
        self._session = requests.Session()
        self._session.headers["User-Agent"] = f"aqlib/{__version__}"
        self._free_at: dict[str, float] = {}
        self._refusals: dict[str, str] = {}
        self.n_requests = self.n_errors = 0

    def get(
        self,
        service: Service,
        path: str = "",
        parameters: Mapping[str, Any] | None = None,
        *,
        check: Callable[[bytes], Checked],
        byte_range: ByteRange | None = None,
    ) -> Checked:
        """Return `check(body)`. A range is half-open; `(start, None)` reads to the end."""

        def once() -> Checked:
            body = io.BytesIO()
            with self._open(service, path, parameters, byte_range) as reply:
                self._receive(reply, body, path or service.name, limits.MAX_WHOLE_FILE_BYTES)
            if byte_range and byte_range[1] and body.tell() != byte_range[1] - byte_range[0]:
                raise BadReply("the reply is not the range that was asked for")
            return check(body.getvalue())

        return self._persist(service, path, parameters, once)

    def download(
        self,
        service: Service,
        path: str,
        target: Path,
        parameters: Mapping[str, Any] | None = None,
        *,
        check: Callable[[Path], Checked],
    ) -> Checked:
        """Stream a reply to disk. It becomes `target` only once `check(file)` has passed."""

        def once() -> Checked:
            with atomic.replacing(target) as draft:
                with self._open(service, path, parameters) as reply, draft.open("wb") as file:
                    self._receive(reply, file, path or service.name, limits.MAX_UNPACKED_BYTES)
                return check(draft)

        return self._persist(service, path, parameters, once)

    def size(self, service: Service, path: str) -> int | None:
        """Return a file's bytes from its headers alone, or None if the server does not say."""

        def once() -> int | None:
            # Not HEAD: links that are signed for GET refuse it.
            with self._open(service, path, None) as reply:
                return reply.raw.length_remaining

        return self._persist(service, path, None, once)

    def close(self) -> None:
        self._session.close()

    def _persist(
        self,
        service: Service,
        path: str,
        parameters: Mapping[str, Any] | None,
        once: Callable[[], Checked],
    ) -> Checked:
        if service.name in self._refusals:
            raise Refused(self._refusals[service.name])
        query = "&".join(f"{name}={value}" for name, value in (parameters or {}).items())
        request = f"{service.name} GET /{path}{query and '?'}{query}"
        backoff = tenacity.wait_exponential(self.settings.retry_seconds, LONGEST_WAIT_SECONDS)

        def wait(state: Any) -> float:
            return float(max(backoff(state), state.outcome.exception().wait_seconds))

        retrying = tenacity.Retrying(
            retry=tenacity.retry_if_exception_type(BadReply),
            stop=tenacity.stop_after_attempt(self.settings.attempts),
            wait=wait,
            reraise=True,
        )
        try:
            return retrying(self._attempt, service, request, once)
        except BadReply as error:
            kind = Refused if isinstance(error, _Unreachable) else DownloadError
            cause = f"{error}, after {self.settings.attempts} tries. Run fetch again later."
        except DownloadError as error:
            kind, cause = type(error), str(error)
        message = service.scrub(f"{service.name}: {cause}")
        if kind is Refused:
            self._refusals[service.name] = message
        # Raised out here, so that no earlier exception, with its URL, is attached.
        raise kind(message)

    def _attempt(self, service: Service, request: str, once: Callable[[], Checked]) -> Checked:
        time.sleep(max(0, self._free_at.get(service.name, 0) - time.monotonic()))
        started, verdict = time.monotonic(), "ok"
        self.n_requests += 1
        try:
            try:
                return once()
            except DownloadError:
                raise
            except requests.RequestException as error:  # Its text holds the whole URL.
                raise BadReply(f"the reply was cut off ({type(error).__name__})") from None
            except (ValueError, InputError) as error:
                raise BadReply(f"the reply cannot be read ({error})") from None
        except BaseException as error:
            self.n_errors += 1
            verdict = f"error: {error}"
            raise
        finally:
            ended = time.monotonic()
            self._free_at[service.name] = ended + service.pause_seconds
            self._log(service.scrub(f"{request}: {verdict}, {ended - started:.2f} s"))

    @contextmanager
    def _open(
        self,
        service: Service,
        path: str,
        parameters: Mapping[str, Any] | None,
        byte_range: ByteRange | None = None,
    ) -> Iterator[requests.Response]:
        headers = dict(service.secret_headers)
        if byte_range:
            start, stop = byte_range
            headers["Range"] = f"bytes={start}-{stop - 1 if stop else ''}"
            headers["Accept-Encoding"] = "identity"
        try:
            reply = self._session.get(
                urljoin(service.url.rstrip("/") + "/", path) if path else service.url,
                params={**(parameters or {}), **service.secret_parameters},
                headers=headers,
                stream=True,
                timeout=(CONNECT_SECONDS, self.settings.timeout_seconds),
                # A redirect would carry the key to whichever host it names.
                allow_redirects=not service.secret_headers,
            )
        except requests.ReadTimeout:
            raise BadReply(f"no reply in {self.settings.timeout_seconds:g} s") from None
        except requests.RequestException as error:
            raise _Unreachable(f"no connection ({type(error).__name__})") from None
        with reply:
            if byte_range and reply.status_code == 200:
                raise DownloadError("the server ignored the byte range and sent the whole file.")
            if reply.status_code != (206 if byte_range else 200):
                _raise_for(reply, service)
            yield reply

    def _receive(self, reply: requests.Response, sink: IO[bytes], label: str, most: int) -> None:
        task = self._progress.add_task(label, total=reply.raw.length_remaining)
        try:
            for chunk in reply.iter_content(limits.MB):
                sink.write(chunk)
                self._progress.advance(task, len(chunk))
                if sink.tell() > most:
                    raise DownloadError(f"the reply is over {most // limits.MB:,} MB.")
        finally:
            self._progress.remove_task(task)
        if not sink.tell():
            raise BadReply("the reply was empty")


def _raise_for(reply: requests.Response, service: Service) -> None:
    status = reply.status_code
    body = next(reply.iter_content(ERROR_BODY_BYTES), b"")
    if service.judge_error:
        service.judge_error(status, body)
    if status in WORTH_RETRYING or status in (202, 204):
        seconds = 0.0
        with suppress(InvalidHeader):
            seconds = Retry().get_retry_after(reply.raw) or 0
        if seconds > LONGEST_WAIT_SECONDS:
            raise Refused(
                f"HTTP {status}; it asks for a pause of {seconds:.0f} s. Run fetch later."
            )
        raise BadReply(f"HTTP {status}", seconds)
    if status in (404, 410):
        raise NotFound(f"there is no such file (HTTP {status}).")
    # Scrubbed before it is cut, or half a key could be left.
    words = re.sub(r"<[^>]*>|[\x00-\x1f]", " ", service.scrub(body.decode(errors="replace")))
    raise (Refused if status == 401 else DownloadError)(
        f"HTTP {status}. {' '.join(words.split())[:200]}".strip()
    )
