"""The whole study in a workspace: raw files in; tables, CSV files, report.json and a log out."""

import json
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from aqlib import qc
from aqlib.config.instruments import InstrumentSettings, OneInstrument
from aqlib.instruments import loading, parts, sizes, tables
from aqlib.instruments.catalogue import instrument_named
from aqlib.instruments.copies import ORIGINAL
from aqlib.instruments.inventory import Inventory
from aqlib.instruments.unit import Unit
from aqlib.store import Parts, Table, write_csv
from aqlib.workspace import Workspace

BATCH_ROWS = 262_144
# The tables that hold all instruments, and how one unit fills its rows of each.
SHARED: tuple[tuple[Table, Callable[[Unit], pd.DataFrame]], ...] = (
    (tables.OVERVIEW, lambda unit: pd.DataFrame([unit.overview()])),
    (tables.SUMMARY, lambda unit: unit.summary),
    (tables.RATES, lambda unit: _on_the_clock(unit.rates)),
    (tables.MESSAGES, Unit.messages),
    (tables.HOURLY, Unit.hourly),
    (tables.DAILY_FLAGS, Unit.daily_flags),
)


@dataclass(frozen=True)
class Quality:
    """The tables that describe all instruments, as they were stored."""

    overview: pd.DataFrame
    summary: pd.DataFrame
    rates: pd.DataFrame
    messages: pd.DataFrame
    hourly: pd.DataFrame
    daily_flags: pd.DataFrame
    files: pd.DataFrame
    damaged: pd.DataFrame


def process(workspace: Workspace, rules: Mapping[str, Sequence[qc.Rule]] | None = None) -> Quality:
    """Read data/raw/instruments/ and store every table and output file.

    `rules` adds your own, by instrument. Instruments are worked through one at a time, and raw
    columns go straight to disk, which bounds memory.
    """
    settings = workspace.settings.instruments
    own = {instrument_named(name).name: each for name, each in (rules or {}).items()}
    folders = workspace.cache("instrument_files").map_runs(
        parts.write_readings, workspace.sources("instruments"), loading.runs, _for_reading(settings)
    )
    options = settings.by_instrument.values()
    columns = {rule.column for each in options for rule in each.rules.values() if rule.column}
    readings = [
        reading
        for folder in folders
        for reading in parts.read_readings(folder, lambda name: None if name in own else columns)
    ]
    inventory = Inventory.of(readings)
    groups = loading.grouped(readings)
    del readings
    loading.check_names(settings, groups)

    collected: list[list[pd.DataFrame]] = []
    for name, units in loading.units_of(groups, inventory, settings, own):
        described = [_stacked(units, table_of).assign(instrument=name) for _, table_of in SHARED]
        collected.append(described)
        raw = tables.raw_table(name)
        workspace.save(raw, Parts([folder for folder in folders if (folder / raw.name).exists()]))
        workspace.save(tables.qc_table(name), (rows for unit in units for rows in _qc_rows(unit)))
        with workspace.output(f"instruments/{name.lower()}_outputs") as folder:
            folder.mkdir()
            for suffix, kind, rows in _results(units):
                write_csv(rows, folder / f"output_{name.lower()}{suffix}.csv")
                if kind:
                    workspace.save(tables.output_table(name, kind), rows)
                del rows
            _write_report(name, described, inventory, settings, folder, workspace.is_synthetic)
        del units
    shared = [pd.concat(each, ignore_index=True) for each in zip(*collected, strict=True)]
    for (table, _), rows in zip(SHARED, shared, strict=True):
        workspace.save(table, rows)
    workspace.save(tables.FILES, inventory.files)
    workspace.save(tables.DAMAGED, inventory.damaged)
    return Quality(*shared, inventory.files, inventory.damaged)  # type: ignore[call-arg]


def _for_reading(settings: InstrumentSettings) -> InstrumentSettings:
    """Keep only what reading depends on, so that a new threshold parses nothing again."""
    orders = {
        name: OneInstrument(date_order=each.date_order)
        for name, each in settings.by_instrument.items()
        if each.date_order
    }
    return InstrumentSettings(
        date_order=settings.date_order, serials=settings.serials, by_instrument=orders
    )


def _stacked(units: Sequence[Unit], table_of: Callable[[Unit], pd.DataFrame]) -> pd.DataFrame:
    stacked = [table_of(unit).copy(deep=False) for unit in units]
    for unit, table in zip(units, stacked, strict=True):
        table.insert(0, "serial", unit.record.serial)
    return stacked[0] if len(stacked) == 1 else pd.concat(stacked, ignore_index=True)


def _on_the_clock(rates: pd.DataFrame) -> pd.DataFrame:
    return rates.assign(**{name: rates[name].dt.tz_localize(None) for name in ("start", "end")})


def _timed(table: pd.DataFrame) -> pd.DataFrame:
    """Turn the index into columns, with UTC too because a clock may be set back."""
    times = {"time": table.index.tz_localize(None)}
    if table.index.tz is not None:
        times["time_utc"] = table.index.tz_convert("UTC")
    # The stored names are ours; a table of species may use one of them too.
    values = table.rename(columns={"time": "time (2)"})
    return pd.concat([pd.DataFrame(times), values.reset_index(drop=True)], axis=1)


def _qc_rows(unit: Unit) -> Iterator[pd.DataFrame]:
    record, source = unit.record, unit.record.source
    flags = unit.source_flags().reset_index(drop=True)
    names = [name for name in record.species if name not in record.bins]
    measured = record.quantity.to_frame("total_num") if record.bins else record.measured[names]
    is_original = source.copies == ORIGINAL
    place = np.maximum(np.cumsum(is_original) - 1, 0)
    for start in range(0, len(flags), BATCH_ROWS):
        part = slice(start, start + BATCH_ROWS)
        values = np.where(is_original[part, None], measured.iloc[place[part]], np.nan)
        described = flags.iloc[part].assign(
            serial=record.serial,
            stamp=source.stamps[part].tz_localize(None),
            source_file=source.files[part],
            source_line=source.lines[part],
            is_kept=is_original[part] & ~unit.flags.rejected[place[part]],
        )
        yield pd.concat(
            [described, pd.DataFrame(values, described.index, measured.columns)], axis=1
        )


def _results(units: Sequence[Unit]) -> Iterator[tuple[str, str, pd.DataFrame]]:
    """Yield each output: the ending of its file's name, and that of its table's if it has one."""

    def spectra(weighting: str) -> pd.DataFrame:
        return _stacked(units, lambda unit: _timed(unit.distribution(weighting)))

    yield "", "output", _stacked(units, lambda unit: _timed(unit.data))
    for kind, weighting in sizes.DISTRIBUTIONS.items() if units[0].record.bins else ():
        yield f"_{kind}dlogDp", "dndlogdp" if kind == "dN" else "", spectra(weighting)


def _write_report(
    name: str,
    described: Sequence[pd.DataFrame],
    inventory: Inventory,
    settings: InstrumentSettings,
    folder: Path,
    is_synthetic: bool,
) -> None:
    def records(table: pd.DataFrame) -> Any:
        rows = table.drop(columns="instrument")
        return json.loads(rows.to_json(orient="records", date_format="iso", date_unit="s"))

    overview, summary, rates, messages = described[:4]
    files = inventory.files[inventory.files["instrument"].str.contains(name, regex=False)]
    report = {
        "instrument": name,
        "synthetic": is_synthetic,
        "settings": settings.model_dump(mode="json"),
        "overview": records(overview),
        "rates": records(rates),
        "qc_summary": records(summary),
        "status": records(messages),
        "files": records(files),
    }
    text = json.dumps(report, indent=1, ensure_ascii=False)
    (folder / "report.json").write_text(text + "\n", encoding="utf-8", newline="\n")

    damaged = inventory.damaged[inventory.damaged["file"].isin(files["file"])]
    lines = ["Synthetic data."] * is_synthetic
    lines += [f"{f.file}: {f.outcome}, {f.rows} rows. {f.note}".strip() for f in files.itertuples()]
    lines += [f"{row.file}, line {row.line}: {row.fault}" for row in damaged.itertuples()]
    for serial, rules in summary.groupby("serial"):
        lines.append(f"{name} {serial}".strip() + " QC Summary:")
        for row in rules.itertuples():
            share = "" if pd.isna(row.percent) else f" ({row.percent:.1f}%)"
            lines.append(f"  {row.rule}: {row.rows}{share} {row.severity}".rstrip())
    (folder / f"{name.lower()}.log").write_text("\n".join([*lines, ""]), "utf-8", newline="\n")
