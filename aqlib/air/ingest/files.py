"""Read one file: recognise it, convert its units, and account for every row."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal

import numpy as np
import pyarrow as pa

from aqlib import aqs
from aqlib.air.companions import companion_kind
from aqlib.air.ingest.plausibility import in_standard_units
from aqlib.aqs.codes import name_key
from aqlib.aqs.parameters import parameter
from aqlib.config.air import AirSettings
from aqlib.errors import InputError
from aqlib.io.sources import Source
from aqlib.store.encoded import combinations, constant, look_up, tally
from aqlib.store.groups import Groups

Status = Literal["read", "companion", "ignored", "unknown", "failed"]
# A pollutant group, a year and a state: rows that can repeat each other are in the same batch.
BatchKey = tuple[str, int, str]


@dataclass(frozen=True)
class Reading:
    """The settings that change how a file is read."""

    options: aqs.ReadOptions
    sites: tuple[str, ...]
    exclude_sites: tuple[str, ...]
    rejects_implausible: bool

    @classmethod
    def of(cls, settings: AirSettings) -> "Reading":
        return cls(
            aqs.ReadOptions(settings.date_order, settings.utc_offset_hours),
            tuple(settings.sites),
            tuple(settings.exclude_sites),
            settings.implausible_values == "reject",
        )

    def wants(self, aqsid: str) -> bool:
        return aqsid.startswith(self.sites or "") and not aqsid.startswith(self.exclude_sites)


@dataclass
class FileReport:
    """What became of one file."""

    name: str
    status: Status = "read"
    format: str = ""
    message: str = ""
    rows_read: int = 0
    rejected: dict[str, int] = field(default_factory=dict)
    facts: list[tuple[str, str, Any, int]] = field(default_factory=list)
    named_sites: list[str] = field(default_factory=list)
    """The site ids that are not numbers."""


def read_file(source: Source, reading: Reading, report: FileReport) -> Iterator[pa.Table]:
    """Yield a file's rows block by block, filling in `report`. A fault goes there too."""
    rejected: Counter[str] = Counter()
    facts: Counter[tuple[str, str, Any]] = Counter()
    sites: set[str] = set()
    try:
        found = aqs.recognise(source)
        if found is None:
            report.status, report.format, report.message = _not_observations(source)
            return
        report.format = found.name
        for block in found.blocks(reading.options):
            report.rows_read += block.rows.num_rows + sum(block.set_aside.values())
            rejected.update(block.set_aside)
            for owner, fact, value, count in block.facts:
                facts[owner, fact, value] += count
            rows = block.rows
            if reading.sites or reading.exclude_sites:
                rows = rows.filter(look_up(reading.wants, rows["aqsid"]))
                rejected["a site that the settings leave out"] += len(block.rows) - len(rows)
            reject = reading.rejects_implausible or found.is_unscreened
            kept = in_standard_units(rows, source, reject)
            rejected["a value that is impossible in its unit"] += len(rows) - len(kept)
            if len(kept):
                if not found.is_unscreened:
                    sites.update(site for site, _ in tally(kept["aqsid"]))
                yield kept.append_column("source_file", constant(source.name, len(kept)))
    except InputError as error:
        report.status, report.message = "failed", str(error)
    report.named_sites = sorted(site for site in sites if not site.isdecimal())
    report.rejected = dict(+rejected)
    report.facts = [(*key, count) for key, count in facts.items()]


def group_and_state(parameter_code: str, aqsid: str) -> tuple[str, str]:
    """Return what a series' batches have in common."""
    return parameter(parameter_code).group, aqsid[:2]


def split_into_batches(rows: pa.Table) -> Iterator[tuple[BatchKey, pa.Table]]:
    """Cut a block into slices of one batch each, keeping the rows' order within a batch."""
    rows = rows.combine_chunks()
    series, distinct = combinations(rows["parameter_code"], rows["aqsid"])
    places = [group_and_state(code, site) for code, site in distinct]
    names = sorted(set(places))
    seconds = rows["datetime"].to_numpy().view(np.int64)
    first, last = (np.datetime64(int(edge), "s") for edge in (seconds.min(), seconds.max()))
    years = np.arange(first.astype("datetime64[Y]"), last.astype("datetime64[Y]") + 1)
    runs = Groups(series, seconds // 86_400)
    keys = np.array([names.index(place) for place in places]).take(series[runs.starts]) * len(years)
    new_years = years.astype("datetime64[s]").view(np.int64)
    keys += np.searchsorted(new_years, seconds[runs.starts], "right") - 1
    sizes = runs.sizes
    if len(Groups(keys)) > 4 * len(np.unique(keys)):
        # Batches take turns often, so gather their rows. The narrowest type gets a radix sort.
        narrow = runs.spread(keys.astype(np.min_scalar_type(keys.max())))
        rows, order = rows.take(narrow.argsort(kind="stable")), keys.argsort()
        keys, sizes = keys[order], sizes[order]
    slices, start = Groups(keys), 0
    for key, size in zip(keys[slices.starts], np.add.reduceat(sizes, slices.starts), strict=True):
        group, state = names[key // len(years)]
        yield (group, years[key % len(years)].item().year, state), rows.slice(start, size)
        start += size


def excuse_other_sheets(
    reports: Sequence[FileReport], sources: Sequence[Source]
) -> list[FileReport]:
    """In a workbook with a sheet that we know, the sheets that we do not know are its notes."""
    pairs = list(zip(reports, sources, strict=True))
    known = {(s.path, s.members) for report, s in pairs if report.status in ("read", "companion")}
    return [
        replace(report, status="companion", format="Another sheet of a workbook", message="")
        if report.status in ("unknown", "ignored") and (source.path, source.members) in known
        else report
        for report, source in pairs
    ]


def resolve_facts(reports: Sequence[FileReport]) -> dict[tuple[str, str], Any]:
    """Settle each name and position by what the most rows say, whatever the files' order."""
    _refuse_respelled_sites(reports)
    votes: Counter[tuple[str, str, Any]] = Counter()
    for report in reports:
        for owner, fact, value, count in report.facts:
            votes[owner, fact, tuple(value) if isinstance(value, list) else value] += count
    ranked = sorted(votes, key=lambda vote: (votes[vote], repr(vote)))
    return {(owner, fact): value for owner, fact, value in ranked}


def _refuse_respelled_sites(reports: Sequence[FileReport]) -> None:
    """A record split between "Roof" and "roof" would give two wrong design values."""
    seen: dict[str, tuple[str, str]] = {}
    for report in reports:
        for site in report.named_sites:
            first, file = seen.setdefault(name_key(site), (site, report.name))
            if first != site:
                raise InputError(
                    f"The site {site!r} in {report.name} is nearly {first!r} in {file}. Spell "
                    "them alike if they are one site, or rename one."
                )


def _not_observations(source: Source) -> tuple[Status, str, str]:
    if kind := companion_kind(source):
        return "companion", kind, ""
    head = source.head[:20_000]
    # Delimited numbers may be measurements; a document or a picture is not.
    if re.search(r"^\s*[{\[]|[,;|\t]\s*\"?[-+.]?\d|\d\"?[,;|\t]", head) and "%PDF" not in head[:8]:
        return "unknown", "", str(source.error(aqs.why_unknown(source)))
    cause = "it holds no table." if source.size else "it is empty. Download it again."
    return "ignored", "", str(source.error(cause))
