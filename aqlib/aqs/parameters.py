"""AQS parameters: names, groups, standard units and the values that can be real.

Codes and names are from EPA's and TCEQ's parameter tables.
"""

from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from math import inf

from aqlib.io.delimited import normalise
from aqlib.io.numbers import padded_code

WEATHER = "Weather"


@dataclass(frozen=True)
class Parameter:
    """One measured quantity. Its bounds are in `units`, and catch wrong units, not episodes."""

    name: str
    group: str
    units: str | None = None
    """None keeps the family of whichever unit the file gives."""
    possible: tuple[float, float] = (-inf, inf)
    unusual_above: float = inf
    least_peak: float = 0
    """A series that never reaches this is a thousand times too low."""
    highest_mean: float = inf
    """A series that averages more than this is a thousand times too high."""
    molar_mass: float | None = None
    carbons: int | None = None


def _nitrogen(name: str, molar_mass: float, least_peak: float = 0) -> Parameter:
    return Parameter(name, "NOx_Family", "ppb", (-100, 5000), 1000, least_peak, 500, molar_mass)


def _particles(name: str, group: str, highest: float, unusual: float) -> Parameter:
    return Parameter(name, group, "ug/m3", (-200, highest), unusual, 0.3, 3000)


# code, carbon atoms, name
_VOCS = """
43201 1 Methane; 43202 2 Ethane; 43203 2 Ethylene; 43204 3 Propane; 43205 3 Propylene;
43206 2 Acetylene; 43212 4 n-Butane; 43214 4 Isobutane; 43216 4 trans-2-Butene;
43217 4 cis-2-Butene; 43218 4 1,3-Butadiene; 43220 5 n-Pentane; 43221 5 Isopentane;
43224 5 1-Pentene; 43226 5 trans-2-Pentene; 43227 5 cis-2-Pentene; 43228 5 2-Methyl-2-butene;
43230 6 3-Methylpentane; 43231 6 n-Hexane; 43232 7 n-Heptane; 43233 8 n-Octane; 43235 9 n-Nonane;
43238 10 n-Decane; 43242 5 Cyclopentane; 43243 5 Isoprene; 43244 6 2,2-Dimethylbutane;
43245 6 1-Hexene; 43247 7 2,4-Dimethylpentane; 43248 6 Cyclohexane; 43249 7 3-Methylhexane;
43250 8 2,2,4-Trimethylpentane; 43252 8 2,3,4-Trimethylpentane; 43253 8 3-Methylheptane;
43261 7 Methylcyclohexane; 43262 6 Methylcyclopentane; 43263 7 2-Methylhexane; 43280 4 1-Butene;
43284 6 2,3-Dimethylbutane; 43285 6 2-Methylpentane; 43291 7 2,3-Dimethylpentane;
43502 1 Formaldehyde; 43954 11 n-Undecane; 43960 8 2-Methylheptane; 45109 8 m/p-Xylene;
45201 6 Benzene; 45202 7 Toluene; 45203 8 Ethylbenzene; 45204 8 o-Xylene;
45207 9 1,3,5-Trimethylbenzene; 45208 9 1,2,4-Trimethylbenzene; 45209 9 n-Propylbenzene;
45210 9 Isopropylbenzene; 45220 8 Styrene; 45225 9 1,2,3-Trimethylbenzene
"""

PARAMETERS = {
    "44201": Parameter("Ozone", "Ozone", "ppm", (-0.05, 0.9), 0.2, 0.0006, 0.3, 48.0),
    "42101": Parameter("CO", "CO", "ppm", (-5, 100), 20, 0.005, 40, 28.01),
    "42401": Parameter("SO2", "SO2", "ppb", (-100, 20_000), 1000, 0.03, 400, 64.07),
    "42600": _nitrogen("NOy", 46.01),
    "42601": _nitrogen("NO", 30.01),
    "42602": _nitrogen("NO2", 46.01, least_peak=0.15),
    "42603": _nitrogen("NOx", 46.01),
    "88101": _particles("PM2.5", "PM2.5", 10_000, 1000),
    "88500": _particles("PM2.5 total atmospheric", "PM2.5", 10_000, 1000),
    "88501": _particles("PM2.5 raw", "PM2.5", 10_000, 1000),
    "88502": _particles("PM2.5 non-FRM", "PM2.5", 10_000, 1000),
    "81102": _particles("PM10", "PM10", 200_000, 5000),
    "85101": _particles("PM10 local conditions", "PM10", 200_000, 5000),
    "14129": Parameter("Lead", "Lead", "ug/m3", (-1, 500), 10, 0, 20),
    "12128": Parameter("Lead at 25 C", "Lead", "ug/m3", (-1, 500), 10, 0, 20),
    "85129": Parameter("Lead in PM10", "Lead", "ug/m3", (-1, 500), 10, 0, 20),
    "42402": Parameter("H2S", "Other", "ppb", molar_mass=34.08),
    "43000": Parameter("Sum of PAMS target compounds", "VOCs"),
    "43102": Parameter("Total NMOC", "VOCs"),
    "61101": Parameter("Wind speed", WEATHER),
    "61102": Parameter("Wind direction", WEATHER),
    "61103": Parameter("Resultant wind speed", WEATHER),
    "61104": Parameter("Resultant wind direction", WEATHER),
    "62101": Parameter("Temperature", WEATHER),
    "62201": Parameter("Relative humidity", WEATHER),
} | {
    code: Parameter(name, "VOCs", "ppb", carbons=int(carbons))
    for code, carbons, name in map(str.split, _VOCS.split(";"))
}

_OTHER_NAMES = {
    "o3": "44201",
    "pb": "14129",
    "carbonmonoxide": "42101",
    "nitrogendioxide": "42602",
    "sulfurdioxide": "42401",
    "windspeedresultant": "61103",
    "winddirectionresultant": "61104",
}
CODES_BY_NAME = {normalise(each.name): code for code, each in PARAMETERS.items()} | _OTHER_NAMES


@cache
def parameter(code: str) -> Parameter:
    """Describe any code; one that is not listed is grouped by its first digits."""
    group = "VOCs" if code[:2] in ("43", "45") else WEATHER if code[:1] == "6" else "Other"
    return PARAMETERS.get(code, Parameter(f"Parameter {code}", group))


def parameter_code(cell: str) -> str:
    """Return the code for a code or a name.

    >>> parameter_code("44201.0"), parameter_code("PM2.5")
    ('44201', '88101')
    """
    if named := CODES_BY_NAME.get(normalise(cell)):
        return named
    with suppress(ValueError):
        if (code := padded_code(cell, 5)) and not code.startswith("0"):
            return code
    raise ValueError("is not a parameter. Give its five-digit AQS code, or a name such as NO2.")
