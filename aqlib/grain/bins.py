"""Give the rows of all exports their elevator, location and standard bin id."""

from collections.abc import Collection
from functools import partial

import pyarrow as pa

from aqlib import store
from aqlib.config.grain import Elevator, GrainSettings
from aqlib.errors import InputError
from aqlib.grain import names
from aqlib.store.encoded import combinations, from_codes

# Two names are one elevator if most of the grain in the smaller's bins is in the other's too,
# and they mostly agree where both read a bin on the same day.
SAME_ELEVATOR = """
with lots as (select distinct elevator, source_bin_id, grain_type, farmer_id from readings),
sizes as (select elevator, count(*) as n from lots group by all),
shared as (
    select guess.elevator as guess, other.elevator as other, count(*) as n
    from lots as guess join lots as other using (source_bin_id, grain_type, farmer_id)
    where list_contains($guessed, guess.elevator) and guess.elevator <> other.elevator
    group by all
),
likely as (
    select guess, other, shared.n from shared
    join sizes as own on own.elevator = guess join sizes as theirs on theirs.elevator = other
    where 2 * shared.n > own.n
        and (not list_contains($guessed, other) or (theirs.n, guess) > (own.n, other))
),
contradicted as (
    select guess, other from likely
    join readings as own on own.elevator = guess
    join readings as theirs on theirs.elevator = other
        and theirs.source_bin_id = own.source_bin_id and theirs.reading_date = own.reading_date
    group by all
    having 2 * count_if(own.moisture_pct is distinct from theirs.moisture_pct) > count(*)
)
select guess, other from likely anti join contradicted using (guess, other) order by n, other
"""


def identify(readings: pa.Table, guessed: Collection[str], settings: GrainSettings) -> pa.Table:
    """Add bin_id and location, and settle each row's elevator.

    `guessed` names the elevators that were only inferred from paths. bin_id is null where the
    written id is unusable.
    """
    pair_of_row, pairs = combinations(readings["elevator"], readings["source_bin_id"])
    owners, labels = ([pair[part] for pair in pairs] for part in range(2))
    if guessed and len(set(owners)) > 1:
        same = _same_elevators(readings, guessed)
        owners = [same.get(owner, owner) for owner in owners]
    patterns = {name: settings.elevators.get(name, Elevator()).bin_pattern for name in set(owners)}
    locations = {name: names.location_of(name, settings) for name in sorted(patterns)}
    bins = [
        names.standard_bin(owner, label, patterns[owner])
        for owner, label in zip(owners, labels, strict=True)
    ]
    _refuse_merged_kinds(
        [row for row in zip(bins, owners, labels, strict=True) if not patterns[row[1]]]
    )

    per_row = partial(from_codes, pair_of_row)
    return (
        readings.drop_columns("elevator")
        .append_column("elevator", per_row(owners))
        .append_column("location", per_row([locations[owner] for owner in owners]))
        .append_column("bin_id", per_row(bins))
    )


def _same_elevators(readings: pa.Table, guessed: Collection[str]) -> dict[str, str]:
    """Map a guessed name, such as that of "north corrected.csv", to the elevator it repeats."""
    found = store.query(SAME_ELEVATOR, {"guessed": sorted(guessed)}, readings=readings)
    same = dict(zip(found["guess"].to_pylist(), found["other"].to_pylist(), strict=True))
    for guess in same:
        while same[guess] in same:
            same[guess] = same[same[guess]]
    return same


def _refuse_merged_kinds(bins: list[tuple[str | None, str, str]]) -> None:
    first_with_word: dict[str, str] = {}
    for bin_id, elevator, label in bins:
        if bin_id and (words := names.bin_words(label)):
            first = first_with_word.setdefault(bin_id, label)
            if names.bin_words(first) != words:
                raise InputError(
                    f"Elevator {elevator} has both {first!r} and {label!r}, which may be one bin "
                    f"or two. Set grain.elevators.{elevator}.bin_pattern: '(.+)' keeps them apart."
                )
