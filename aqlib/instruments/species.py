"""Chemical species: their names, equivalent weights and detection limits."""

# Names of measured quantities that travel beside a species.
VARIANCE = "_variance"
INVALID = "_invalid "

CATIONS = {"Na+": 22.99, "NH4+": 18.04, "K+": 39.10, "Mg2+": 12.15, "Ca2+": 20.04}
ANIONS = {"F-": 19.00, "Cl-": 35.45, "NO2-": 46.01, "NO3-": 62.00, "PO43-": 31.66, "SO42-": 48.03}
GRAMS_PER_EQUIVALENT = CATIONS | ANIONS
MAIN_IONS = ("NH4+", "SO42-", "NO3-")
_OTHER_SPELLINGS = {
    "Na+": "na sodium",
    "NH4+": "nh4 ammonium",
    "K+": "k potassium",
    "Mg2+": "mg mg2 mg++ mg+2 magnesium",
    "Ca2+": "ca ca2 ca++ ca+2 calcium",
    "F-": "f fluoride",
    "Cl-": "cl chloride",
    "NO2-": "nitrite",  # NO2 without its charge is the gas.
    "NO3-": "no3 nitrate",
    "PO43-": "po4 po43 po4--- po4-3 phosphate",
    "SO42-": "so4 so42 so4-- so4-2 so4= sulfate sulphate",
    "PM2.5": "pm25 pm2,5",
    **dict.fromkeys(("NH3", "HCl", "HNO3"), ""),
}
SPELLINGS = {
    spelling: name
    for name, others in _OTHER_SPELLINGS.items()
    for spelling in (name.lower(), *others.split())
}
COMMON_VOCS = (
    "(benzene|toluene|ethylbenzene|(mp|m|o|p)?xylenes?|isoprene|ethane|propane|ethylene|ethene"
    "|propylene|propene|acetylene|[ni]?(butane|pentane|hexane)|styrene|13butadiene|formaldehyde)"
    "(pp[bmt][vc]?|.gm3)?"
)

# In µg/m³ or µgC/m³, from the documentation of AeroViz 0.3.
ION_LIMITS = {
    **{"Na+": 0.06, "NH4+": 0.05, "K+": 0.05, "Mg2+": 0.12, "Ca2+": 0.07},
    **{"Cl-": 0.07, "NO2-": 0.05, "NO3-": 0.11, "SO42-": 0.08},
}
CARBON_LIMITS = {"Thermal_OC": 0.3, "Thermal_EC": 0.015, "Optical_OC": 0.3, "Optical_EC": 0.015}
# In ng/m³ for a one-hour sample, at one sigma, as AeroViz 0.5.1 lists them.
ELEMENT_LIMITS = {
    **{"Al": 100, "Si": 17.8, "S": 3.16, "Cl": 1.73, "K": 1.17, "Ca": 0.3, "Ti": 0.16, "V": 0.12},
    **{"Cr": 0.12, "Mn": 0.14, "Fe": 0.17, "Ni": 0.10, "Cu": 0.079, "Zn": 0.067, "As": 0.063},
    **{"Se": 0.081, "Br": 0.10, "Cd": 2.5, "Pb": 0.13},
}
