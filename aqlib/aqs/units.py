"""Units by AQS or TCEQ code or by name, and their conversion to each parameter's own."""

import re
import unicodedata
from functools import cache

from aqlib.aqs.parameters import WEATHER, parameter

# Litres per mole at 25 °C and one atmosphere, EPA's reference conditions.
MOLAR_VOLUME = 24.45

_SPELLINGS = {
    "ppm": "007 ppmv partspermillion partspermillionbyvolume umol/mol",
    "ppb": "008 932 102 ppbv partsperbillion partsperbillionbyvolume nmol/mol",
    "ppt": "121 pptv partspertrillion",
    "pphm": "040 partsper100million",
    "pptm": "087 partspertenmillion",
    "ppbC": "078 partsperbillioncarbon",
    "ppmC": "101 partspermillioncarbon",
    "ug/m3": "001 105 933 micrograms/m3 ugm3 ug/cumeter",
    "mg/m3": "005 109 934 milligrams/m3",
    "ng/m3": "003 108 nanograms/m3",
    "m/s": "011 meters/second",
    "mph": "012 miles/hour",
    "knots": "013 kt",
    "km/h": "060 kilometers/hour",
    "degrees": "014 deg degreescompass",
    "degF": "015 f degreesfahrenheit",
    "degC": "017 c degreescentigrade",
    "K": "037 degreeskelvin",
    "%": "019 107 %rh percent percentrelativehumidity",
    "mbar": "016 millibars millibar hpa mb",
    "mmHg": "059 millimetersmercury",
    "inHg": "022 inchesmercury",
    "in": "021 inchesrainfall",
    "mm": "029 millimetersrainfall",
    "mi": "024 milesvisibility",
    "langley/min": "025 langleys/minute",
    "W/m2": "079 watts/sqmeter watts/m2",
}
_UNITS = {
    spelling: unit
    for unit, rest in _SPELLINGS.items()
    for spelling in (unit.lower(), *rest.split())
}
# Each concentration unit's family, named by its base unit, and its size in that.
_SCALES = {
    "ppm": ("ppb", 1000.0),
    "pphm": ("ppb", 10.0),
    "pptm": ("ppb", 100.0),
    "ppb": ("ppb", 1.0),
    "ppt": ("ppb", 0.001),
    "ppmC": ("ppbC", 1000.0),
    "ppbC": ("ppbC", 1.0),
    "mg/m3": ("ug/m3", 1000.0),
    "ug/m3": ("ug/m3", 1.0),
    "ng/m3": ("ug/m3", 0.001),
}


def unit_name(cell: str) -> str:
    """Return our spelling of a unit; one that is not known keeps its own.

    >>> unit_name("8"), unit_name("Micrograms/cubic meter (LC)"), unit_name("µg/m³")
    ('ppb', 'ug/m3', 'ug/m3')
    """
    if code := re.fullmatch(r"([0-9]{1,3})(\.0)?", cell):
        return _UNITS.get(code[1].zfill(3), f"unit code {code[1].zfill(3)}")
    plain = unicodedata.normalize("NFKC", cell).lower()
    key = plain.translate(str.maketrans("μ", "u", " ()°^,-_."))
    key = re.sub(r"(?<=m3)(lc|sc|stp|25c)$", "", re.sub("cubicmeter|cumeter", "m3", key))
    return _UNITS.get(key, cell)


def is_concentration(text: str) -> bool:
    """Tell whether text names a unit of concentration. A number is not taken for its code."""
    return not text.isdecimal() and unit_name(text) in _SCALES


@cache
def conversion(code: str, unit: str) -> tuple[str, float]:
    """Return a parameter's standard unit and the factor that takes `unit` to it.

    >>> conversion("44201", "ppb"), conversion("43202", "ppbC")
    (('ppm', 0.001), ('ppb', 0.5))
    """
    measured = parameter(code)
    if measured.group == WEATHER:
        return unit, 1.0
    family, factor = _SCALES.get(unit, (unit, 1.0))
    if measured.units is None:
        return family, factor
    wanted, size = _SCALES[measured.units]
    if (family, wanted) == ("ppbC", "ppb") and measured.carbons:
        factor /= measured.carbons
    elif (family, wanted) == ("ug/m3", "ppb") and measured.molar_mass:
        factor *= MOLAR_VOLUME / measured.molar_mass
    elif family != wanted and measured.carbons and unit in _SCALES:
        return family, factor
    elif family != wanted:
        stated = f"is in {unit!r}" if unit else "has no unit"
        raise ValueError(f"{measured.name} {stated}. Give it in {measured.units}, and say so.")
    return measured.units, factor / size
