"""Days made into annual statistics and design values."""

import itertools
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from aqlib.air.naaqs.days import Days, best_of_each_day
from aqlib.air.naaqs.network import Network
from aqlib.air.naaqs.rules import RULING_OF_METRIC, YEARS_OF_SERIES
from aqlib.air.naaqs.standards import (
    LEAD,
    LEAD_IN_TSP,
    PM10,
    PM10_EXCEEDANCE,
    POLLUTANTS,
    STANDARDS,
    Standard,
    first_step_above,
)
from aqlib.air.naaqs.years import Ruling, SiteDays, Year, lacking_years, mean_of
from aqlib.air.tables.naaqs import NAAQS_ANNUAL, NAAQS_DESIGN_VALUES
from aqlib.store.frames import to_frame
from aqlib.store.table import Table

MEETS, VIOLATES, UNDECIDED = "meets", "violates", "cannot be judged"
_NAMES = ("site_name", "county_name")
_NAMED = pa.schema({name: pa.large_string() for name in ("aqsid", *_NAMES)})
_SITE_SERIES = ("ozone_2015", "pm25", "no2", "so2", "lead")
_DAILY = ("ozone_8hr_2015", "ozone_8hr_2008", "pm25_24hr", "no2_1hr", "so2_1hr", "co_8hr", "co_1hr")
# The lowest value, in steps, that makes a day an exceedance of each short-term standard.
EXCEEDS_FROM = {name: first_step_above(name) for name in _DAILY} | {"pm10_24hr": PM10_EXCEEDANCE}
STANDARDS_OF_METRIC = {
    metric: [standard for standard in STANDARDS.values() if standard.metric == metric]
    for metric in RULING_OF_METRIC
}


class Record(NamedTuple):
    """What a run of annual statistics is of. The POC is None where the rule is by site."""

    aqsid: str
    parameter_code: str
    poc: int | None
    metric: str


@dataclass(frozen=True)
class DesignValue:
    """One standard at one site or monitor, for the period that ends in `year`."""

    record: Record
    standard: Standard
    year: int
    years: Sequence[Year]
    unrounded: Fraction | None
    ruling: Ruling

    @cached_property
    def value(self) -> float | None:
        """The design value as it is stated."""
        return None if self.unrounded is None else float(self.standard.stated(self.unrounded))

    @cached_property
    def exceeds(self) -> bool | None:
        """Whether the standard is violated; None unless the value is valid."""
        if self.unrounded is None or not self.ruling.is_valid:
            return None
        return self.standard.is_above(self.unrounded)

    @property
    def status(self) -> str:
        """The verdict in words."""
        return {True: VIOLATES, False: MEETS, None: UNDECIDED}[self.exceeds]

    @cached_property
    def assumed(self) -> list[str]:
        """What was inferred for any of its years."""
        return sorted({item for year in self.years for item in year.assumed})

    @property
    def reason(self) -> str:
        """Why the value is valid or not, with the paragraph that decides it."""
        is_valid, paragraph, why, _ = self.ruling
        cited = f" ({self.standard.source}, {paragraph})" if paragraph else ""
        inferred = f" Inferred: {', '.join(self.assumed)}." if self.assumed else ""
        return f"{'Valid' if is_valid else 'Not valid'}: {why}{cited}.{inferred}"


class Assessment:
    """Every standard applied to a set of days. `names` gives sites' and counties' names."""

    def __init__(self, days: Days, network: Network, names: pd.DataFrame | None = None) -> None:
        self.days, self.network, self.names = days, network, names

    @cached_property
    def years(self) -> dict[Record, dict[int, Year]]:
        """The annual statistics of each site or monitor."""
        years: dict[Record, dict[int, Year]] = defaultdict(dict)
        regulatory = self._with_predecessors({k: v for k, v in self.days.items() if not k.bar})
        for (series, aqsid, code), keys in itertools.groupby(sorted(regulatory), lambda k: k[:3]):
            monitors = {key.poc: regulatory[key] for key in keys}
            site = SiteDays(series, aqsid, code, monitors, self.network.site(aqsid, code))
            for year in YEARS_OF_SERIES[series](site):
                years[Record(aqsid, code, year.poc, year.metric)][year.year] = year
        return dict(years)

    @cached_property
    def results(self) -> list[DesignValue]:
        """A design value for each period with data, up to the pollutant's latest year."""
        latest: dict[str, int] = defaultdict(int)
        for record, years in self.years.items():
            latest[record.metric] = max(latest[record.metric], *years)
        chosen: dict[tuple[Any, ...], DesignValue] = {}
        for record, years in self.years.items():
            for standard in STANDARDS_OF_METRIC[record.metric]:
                for result in _design_values(record, standard, years, latest[record.metric]):
                    key = (record.aqsid, standard.name, record.poc or 0, result.year)
                    chosen[key] = _preferred_lead(chosen[key], result) if key in chosen else result
        return [chosen[key] for key in sorted(chosen)]

    @cached_property
    def annual(self) -> pd.DataFrame:
        """The table naaqs_annual."""
        rows = [
            row
            for record, years in self.years.items()
            for year in years.values()
            for row in _annual_rows(record, year)
        ]
        return self.frame(NAAQS_ANNUAL, rows)

    @cached_property
    def design_values(self) -> pd.DataFrame:
        """The table naaqs_design_values."""
        return self.frame(NAAQS_DESIGN_VALUES, map(_design_value_row, self.results))

    def frame(self, table: Table, rows: Iterable[dict[str, Any]]) -> pd.DataFrame:
        """Return rows as one of the declared tables, in key order and with the sites' names."""
        arrow = pa.Table.from_pylist(
            list(rows), pa.schema(f.with_nullable(True) for f in table.schema)
        )
        arrow = arrow.sort_by([(name, "ascending") for name in table.key])
        frame = to_frame(self._with_names(arrow))
        for name, kind in (("poc", "Int64"), ("exceeds", "boolean")):
            if name in frame:
                frame[name] = frame[name].astype(kind)
        return frame

    def named(self, frame: pd.DataFrame) -> pd.DataFrame:
        """Fill a table's site_name and county_name."""
        names = self._names_of(pa.array(frame["aqsid"]))
        filled = {name: pd.array(names[name], "str") for name in names if name in frame}
        return frame.assign(**filled)

    def _with_names(self, rows: pa.Table) -> pa.Table:
        for name, values in self._names_of(rows["aqsid"]).items():
            if name in rows.column_names:
                rows = rows.set_column(rows.column_names.index(name), name, values)
        return rows

    def _names_of(self, sites: pa.Array) -> dict[str, pa.Array]:
        places = pc.index_in(sites, self._known["aqsid"].combine_chunks())
        return {name: self._known[name].take(places) for name in _NAMES}

    @cached_property
    def _known(self) -> pa.Table:
        """Each site's names; of several, the first in order."""
        names = (pd.DataFrame() if self.names is None else self.names).reindex(columns=_NAMED.names)
        rows = pa.Table.from_pandas(names.astype("str"), _NAMED, preserve_index=False, nthreads=1)
        first = rows.group_by("aqsid", use_threads=False).aggregate([(n, "min") for n in _NAMES])
        return first.rename_columns({f"{name}_min": name for name in _NAMES})

    def _with_predecessors(self, days: Days) -> Days:
        """Give a site the earlier days of one that EPA has approved it to continue."""
        keys_of = defaultdict(set)
        for key in days:
            if key.series in _SITE_SERIES:
                keys_of[key.aqsid, key.parameter_code].add(key)
        for first_day, code, old, new in self.network.successions():
            for key in sorted(keys_of[old, code]) if keys_of[new, code] else ():
                earlier = days[key].compress(days[key]["day"] < first_day)
                if len(earlier):
                    heir = key._replace(aqsid=new)
                    rows = np.concatenate([days.get(heir, earlier[:0]), earlier])
                    is_earlier = np.arange(len(rows)) >= len(rows) - len(earlier)
                    days[heir] = best_of_each_day(rows, is_earlier)
                    keys_of[new, code].add(heir)
        return days


def _design_values(
    record: Record, standard: Standard, years: dict[int, Year], latest: int
) -> Iterator[DesignValue]:
    for last in range(min(years), min(max(years) + standard.years - 1, latest) + 1):
        period = [years[y] for y in range(last - standard.years + 1, last + 1) if y in years]
        if not period:
            continue
        value = _over_the_period(standard, period)
        ruling = (
            lacking_years(standard, period, "")
            if value is None
            else RULING_OF_METRIC[record.metric](standard, period, value)
        )
        assert ruling is not None
        value = value if ruling.value is None else ruling.value
        yield DesignValue(record, standard, last, period, value, ruling)


def _over_the_period(standard: Standard, period: Sequence[Year]) -> Fraction | None:
    known = [year.statistic for year in period if year.statistic is not None]
    if standard.takes_highest_year:
        return max(known, default=None)
    if standard.pollutant is PM10 and known:
        # As in AQS, a year with no data adds no exceedances, so the value is a lower bound.
        return sum(known, Fraction()) / standard.years
    return mean_of(known)


def _preferred_lead(one: DesignValue, other: DesignValue) -> DesignValue:
    """Lead in TSP speaks for a site, unless lead in PM10 violates and is higher."""
    assert one.standard.pollutant is LEAD
    tsp, pm10 = (one, other) if one.record.parameter_code == LEAD_IN_TSP else (other, one)
    is_worse = pm10.exceeds and (not tsp.exceeds or (pm10.value or 0) > (tsp.value or 0))
    return pm10 if is_worse else tsp


def _annual_rows(record: Record, year: Year) -> Iterator[dict[str, Any]]:
    pollutant = POLLUTANTS[record.parameter_code]
    limit = EXCEEDS_FROM.get(STANDARDS_OF_METRIC[record.metric][0].name)
    have, need = sum(part.have for part in year.parts), sum(part.need for part in year.parts)
    is_countable = limit and len(year.values)
    for metric, value in {record.metric: year.statistic, **year.others}.items():
        yield record._asdict() | {
            "year": year.year,
            "metric": metric,
            "pollutant_group": pollutant.group,
            "value": None if value is None else float(value),
            "units": "days" if pollutant is PM10 else pollutant.units,
            "complete": year.is_complete,
            "completeness_pct": have / need if need else None,
            "n_samples": have,
            "exceedance_days": np.count_nonzero(year.values >= limit) if is_countable else None,
            "flagged_days": int(year.n_flagged),
            "method": year.how,
        }


def _design_value_row(result: DesignValue) -> dict[str, Any]:
    standard = result.standard
    return result.record._asdict() | {
        "year": result.year,
        "standard": standard.name,
        "pollutant_group": standard.pollutant.group,
        "value": result.value,
        "units": standard.units,
        "naaqs_level": float(standard.level),
        "valid": result.ruling.is_valid,
        "exceeds": result.exceeds,
        "status": result.status,
        "reason": result.reason,
        "n_years": sum(year.statistic is not None for year in result.years),
        "flagged_days": int(sum(year.n_flagged for year in result.years)),
        "inferred": ", ".join(result.assumed) or None,
    }
