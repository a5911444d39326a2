"""Read one file: recognise it, convert its units, and account for every row."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal

import pyarrow as pa

from aqlib import aqs
from aqlib.air.companions import companion_kind
from aqlib.air.ingest.plausibility import in_standard_units
from aqlib.aqs.codes import name_key
from aqlib.config.air import AirSettings
from aqlib.errors import InputError
from aqlib.io.sources import Source
from aqlib.store.encoded import constant, look_up, tally

Status = Literal["read", "companion", "ignored", "unknown", "failed"]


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
