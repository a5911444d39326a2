"""What `aqlib fetch outages` downloads: EAGLE-I's yearly files, and cropped GFS runs."""

import datetime as dt
import hashlib
import io
import json
from collections.abc import Iterator, Sequence
from functools import cache, partial
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from aqlib import geo
from aqlib.errors import InputError
from aqlib.fetch.job import Download, Job
from aqlib.io.fingerprints import digest
from aqlib.io.http import BadReply, ByteRange, DownloadError, NotFound, Service
from aqlib.outages import places
from aqlib.outages.forecasts import gfs_index, grib
from aqlib.outages.forecasts.cells import Seen, Wanted
from aqlib.outages.forecasts.extract import wanted_for

FIRST_GFS_DAY = dt.date(2021, 1, 1)
ATMOS_FOLDER_FROM = dt.date(2021, 3, 23)
DAY = dt.timedelta(days=1)


def downloads(job: Job) -> Iterator[Download]:
    """Yield the files for the study's counties and dates, or else for those of `fetch`."""
    settings, asked = job.settings.outages, job.settings.fetch
    if not (job.is_named or settings.county_fips):
        return
    first, end = settings.start_date, settings.end_date or job.today + DAY
    last_year = min(end - DAY, job.today).year
    years = list(range(first.year, last_year + 1)) if first else list(asked.years)
    codes = settings.county_fips or (*asked.states, *asked.counties)
    if not (years or codes):
        raise InputError("Set outages.county_fips, and outages.start_date or --years for history.")
    if years:
        yield from _eagle_i(job, years)
    else:
        job.say("No outage history is fetched without outages.start_date or --years.")
    if codes:
        yield from _gfs(job, places.named_counties(codes), _run_days(job, years))
    else:
        job.say("No forecast is fetched without outages.county_fips, --counties or --states.")


def _eagle_i(job: Job, years: Sequence[int]) -> Iterator[Download]:
    """Yearly files are kept whole: only all counties together show which runs took place."""

    @cache
    def listing() -> dict[str, Any]:
        return job.client.get(Service("figshare", job.settings.fetch.eagle_i_url), check=_files)

    def save(name: str, target: Path) -> None:
        if name not in listing():
            raise NotFound(f"EAGLE-I has no {name}.")
        url, md5, _ = listing()[name]
        try:
            job.client.download(
                Service("figshare", url), "", target, check=partial(_check_md5, md5)
            )
        except DownloadError as error:
            raise DownloadError(
                f"{error} Or save it from a browser as data/raw/outages/{name}."
            ) from None

    def size(name: str) -> int:
        return int(listing()[name][2]) if name in listing() else 0

    names = {"MCC.csv": False}
    names |= {f"eaglei_outages_{year}.csv": year >= job.today.year - 1 for year in years}
    for name, is_recent in names.items():
        yield Download(
            f"outages/{name}", partial(save, name), partial(size, name), is_optional=is_recent
        )


def _files(body: bytes) -> dict[str, Any]:
    try:
        return {
            file["name"]: (file["download_url"], file["computed_md5"], file["size"])
            for file in json.loads(body)["files"]
        }
    except (KeyError, TypeError):
        raise BadReply("the listing has no files") from None


def _check_md5(expected: str, path: Path) -> None:
    with path.open("rb") as file:
        found = hashlib.file_digest(file, partial(hashlib.md5, usedforsecurity=False))
    if found.hexdigest() != expected:
        raise BadReply("its MD5 is not the one that figshare lists")


def _run_days(job: Job, years: Sequence[int]) -> list[dt.date]:
    """Return the days asked for, or else today, and the days before that thresholds need."""
    settings = job.settings.outages
    end = min(settings.end_date or dt.date.max, job.today + DAY)
    spans = [(settings.start_date or end - DAY, end)]
    if years and not settings.start_date:
        spans = [(dt.date(year, 1, 1), min(dt.date(year + 1, 1, 1), end)) for year in years]
    before = settings.threshold_days + max(settings.lead_hours) // 24 + 2
    days = {first + n * DAY for first, end in spans for n in range(-before, (end - first).days)}
    if days and min(days) < FIRST_GFS_DAY:
        job.say(f"NOAA's bucket has no GFS run before {FIRST_GFS_DAY}.")
    return sorted(day for day in days if FIRST_GFS_DAY <= day < end)


def _gfs(job: Job, fips: Sequence[str], days: Sequence[dt.date]) -> Iterator[Download]:
    settings = job.settings.outages
    own = None
    if settings.counties_file:
        own = geo.read_counties(job.home / settings.counties_file).set_index("fips")
    shapes = places.shapes_of(fips, own)
    if shapes.empty:
        raise InputError("None of the counties has a known shape. Check their codes.")
    near = wanted_for(shapes, settings)
    gfs = _Gfs(job, Wanted(near.squares, near.leads))
    if job.is_dry_run:
        job.say("Each GFS run's size is taken to be that of the first one published.")
    else:
        grib.require_eccodes()
    for day in days:
        for hour in settings.init_hours or (0,):
            run = dt.datetime.combine(day, dt.time(hour))
            yield Download(
                f"forecasts/gfs/{run:%Y}/gfs_{run:%Y%m%d%H}.parquet",
                partial(gfs.save, run),
                partial(gfs.size, run),
                request=digest(near.squares, near.leads),
                is_optional=True,
            )


class _Gfs:
    def __init__(self, job: Job, wanted: Wanted) -> None:
        self._client, self._wanted = job.client, wanted
        self._service = Service("GFS", job.settings.fetch.gfs_url)
        self._run_bytes: int | None = None

    def size(self, run: dt.datetime) -> int:
        if self._run_bytes is None:
            ranges = [span for lead in self._wanted.leads for span in self._ranges(run, lead)]
            self._run_bytes = sum(stop - start for start, stop in ranges if stop)
        return self._run_bytes

    def save(self, run: dt.datetime, target: Path) -> int:
        # Every index comes first, so that a run still being published costs no download.
        ranges = {lead: self._ranges(run, lead) for lead in self._wanted.leads}
        messages = [
            self._client.get(
                self._service,
                _path(run, lead),
                byte_range=span,
                check=partial(_check_range, names, run, lead),
            )
            for lead, spans in ranges.items()
            for span, names in spans.items()
        ]
        try:
            stream = io.BytesIO(b"".join(messages))
            cells = pa.concat_tables(grib.read_grib(stream, self._wanted, Seen()))
        except ValueError as error:
            raise DownloadError(f"GFS: {error}.") from None
        pq.write_table(cells, target, compression="zstd", write_page_checksum=True)
        return int(cells.num_rows)

    def _ranges(self, run: dt.datetime, lead: int) -> dict[ByteRange, set[str]]:
        def check(body: bytes) -> dict[str, gfs_index.Record]:
            return gfs_index.choose(gfs_index.parse_index(body.decode()), run, lead)

        ranges: dict[ByteRange, set[str]] = {}
        chosen = self._client.get(self._service, f"{_path(run, lead)}.idx", check=check)
        for name, record in chosen.items():
            ranges.setdefault(record.byte_range, set()).add(name)
        return ranges


def _path(run: dt.datetime, lead: int) -> str:
    folder = "atmos/" if run.date() >= ATMOS_FOLDER_FROM else ""
    return f"gfs.{run:%Y%m%d/%H}/{folder}gfs.t{run:%H}z.pgrb2.0p25.f{lead:03}"


def _check_range(names: set[str], run: dt.datetime, lead: int, body: bytes) -> bytes:
    """Refuse bytes that are not the whole message, field and time that the index promised."""
    try:
        is_whole = body.startswith(grib.MAGIC) and body.endswith(grib.END)
        found = grib.contents(body) if is_whole else set()
    except ValueError:
        found = set()
    if not found >= {(name, np.datetime64(run, "s"), lead) for name in names}:
        raise DownloadError(
            f"the index is stale: its bytes for {min(names)} at {lead} h hold something else."
        )
    return body
