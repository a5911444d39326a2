"""Which elevator a file is from, and one spelling for its bins."""

import re
from fnmatch import fnmatchcase
from functools import lru_cache
from unicodedata import normalize

from aqlib.config.grain import Elevator, GrainSettings
from aqlib.errors import InputError

UNNAMED = "MAIN"
ELEVATOR_WORD = r"ELEVATORS?|ELEV(?!AT)|ЭЛЕВАТОР[АЫ]?(?=[\W_]|$)|ЭЛЕВАТОР"
YEAR, MONTH = r"(?:19|20)\d\d", r"(?:0[1-9]|1[0-2])"
DATES = (
    rf"(?<!\d){YEAR}[-_. ]?{MONTH}(?:[-_. ]?\d\d)?(?!\d)",
    rf"(?<!\d)(?:\d\d\.)?{MONTH}[-_. ]?{YEAR}(?!\d)",
    rf"(?<!\d){YEAR}(?!\d)|\(\d+\)",
)
FILE_ENDING = r"(?:\.(?:CSV|TSV|TXT|XLS[XMB]?|ODS|GZ|ZIP))+(?=$|/| \[)"
MONTH_WORD = (
    r"JAN|FEB|MAR|APR|MAY|JUN|JUL|AUG|SEP|OCT|NOV|DEC"
    r"|ЯНВ|ФЕВ|МАР|АПР|МАЙ|ИЮН|ИЮЛ|АВГ|СЕН|ОКТ|НОЯ|ДЕК"
)
# What a spreadsheet makes of a bin called 1-12 or 1/12. Which of them it was cannot be told.
MADE_A_DATE = re.compile(
    rf"\d\d?[-. ]+(?:{MONTH_WORD})|(?:{MONTH_WORD})[-. ]+\d\d"
    rf"|(?:{YEAR}-\d\d-\d\d|\d\d?[./]\d\d?[./]{YEAR})(?: 0?0:00(?::00)?)?"
)
# Words that say what a file is, or when it is from, but not whose it is.
NOT_A_NAME = re.compile(
    r"(?:\d+|SAMPLES?|COPY|OF|FINAL|NEW|OLD|V|Q|NO|EXPORTS?|STORAGE|DATA|GRAIN|READINGS?|RAW|BOOK"
    r"|SHEET|MONTH(?:LY)?|DAILY|FIRST|ROWS|PART|ЛИСТ|КНИГА|КОПИЯ|ОБРАЗЕЦ|ВЫГРУЗКА|ХРАНЕНИЕ|ЗЕРНО|SEPT"
    r"|JAN(?:UARY)?|FEB(?:RUARY)?|MAR(?:CH)?|APR(?:IL)?|MAY|JUNE?|JULY?|AUG(?:UST)?|SEP(?:TEMBER)?"
    r"|OCT(?:OBER)?|NOV(?:EMBER)?|DEC(?:EMBER)?"
    r"|(?:ЯНВАР|ФЕВРАЛ|МАРТ|АПРЕЛ|ИЮН|ИЮЛ|АВГУСТ|СЕНТЯБР|ОКТЯБР|НОЯБР|ДЕКАБР)[ЬЯА]?|МА[ЙЯ])\d*"
)
BIN_WORDS = frozenset({"BIN", "SILO", "TANK", "CELL", "БИН", "СИЛОС", "БУНКЕР"})
LATIN_LETTER = {"А": "A", "Б": "B"}


def elevator_of_file(name: str, settings: GrainSettings) -> tuple[str, bool]:
    """Return a file's elevator, and whether that is stated rather than guessed from its path.

    >>> elevator_of_file("2025/Elevator-b_January (1).csv", GrainSettings())
    ('B', True)
    >>> elevator_of_file("north_2025-01.csv", GrainSettings())
    ('NORTH', False)
    """
    matched = [
        elevator
        for elevator, entry in settings.elevators.items()
        if any(fnmatchcase(_upper(name), _upper(each.replace("\\", "/"))) for each in entry.files)
    ]
    if len(matched) > 1:
        raise InputError(
            f"{name}: it matches the files of elevators {matched[0]} and {matched[1]}. "
            "Narrow the patterns in grain.elevators."
        )
    if matched:
        return matched[0], True
    path = re.sub(FILE_ENDING, "", _upper(name))
    for date in DATES:
        path = re.sub(date, " ", path)
    for part in reversed(path.split("/")):
        _, *after = re.split(ELEVATOR_WORD, part)
        if after and (words := _name_words(after[-1], follows_elevator=True)):
            return as_configured(" ".join(words), settings), len(words) == 1
    words = _name_words(re.sub(ELEVATOR_WORD, " ", path), follows_elevator=False)
    return as_configured(" ".join(dict.fromkeys(words)) or UNNAMED, settings), False


def elevator_in_cell(cell: str, settings: GrainSettings) -> str | None:
    """Return the elevator that a row names, spelled as it would be from a file's path."""
    words = _words(re.sub(ELEVATOR_WORD, " ", _upper(cell)))
    return as_configured(" ".join(words), settings) if words else None


def as_configured(elevator: str, settings: GrainSettings) -> str:
    """Return the name under which the settings know an elevator, if they do."""
    known = (name for name in settings.elevators if _words(_upper(name)) == elevator.split())
    return next(known, elevator)


def location_of(elevator: str, settings: GrainSettings) -> str:
    """Return the location whose weather an elevator has."""
    if stated := settings.elevators.get(elevator, Elevator()).location:
        return stated
    for name in settings.locations:
        if len(settings.locations) == 1 or name.casefold() == elevator.casefold():
            return name
    raise InputError(
        f"There are several locations, so say where elevator {elevator} is: "
        f"set grain.elevators.{elevator}.location."
    )


def standard_bin(elevator: str, written: str, pattern: re.Pattern[str] | None = None) -> str | None:
    """Return the elevator's name and the bin's parts, with numbers of at least three digits.

    None means that the id does not match the pattern, is a date, or has nothing to name a bin by.

    >>> [standard_bin("B", written) for written in ("bin_07", "B7", "7.0", "Row 2/7")]
    ['B-007', 'B-007', 'B-007', 'B-ROW-002-007']
    """
    if pattern:
        match = pattern.fullmatch(written)
        parts = _bin_parts(" ".join(match.groups("") or [written])) if match else ()
    elif MADE_A_DATE.fullmatch(_upper(written)):
        return None
    else:
        parts = _bin_parts(written)
        parts = tuple(part for part in parts if part not in BIN_WORDS) or parts
        own = _bin_parts(elevator)
        if len(parts) > len(own) and parts[: len(own)] == own:
            parts = parts[len(own) :]
    return "-".join([elevator, *parts]) if parts else None


def bin_words(written: str) -> frozenset[str]:
    """Return the words such as "silo" that `standard_bin` leaves out of an id."""
    return BIN_WORDS.intersection(_bin_parts(written))


@lru_cache(maxsize=1 << 16)
def _bin_parts(written: str) -> tuple[str, ...]:
    text = re.sub(ELEVATOR_WORD + r"|(?<=\d)[.,]0$", " ", _upper(written))
    parts = re.findall(r"[0-9]+|[^\W\d_]+", text)
    return tuple(
        part.lstrip("0").zfill(3) if part.isdigit() else LATIN_LETTER.get(part, part)
        for part in parts
    )


def _upper(text: str) -> str:
    """macOS stores the Й of a file's name as two characters, and a cell holds it as one."""
    return normalize("NFC", text).upper()


def _words(text: str) -> list[str]:
    words = re.findall(r"[^\W_]+", text)
    return [
        word.lstrip("0") or "0" if word.isdigit() else LATIN_LETTER.get(word, word)
        for word in words
    ]


def _name_words(text: str, *, follows_elevator: bool) -> list[str]:
    """Keep the words that could name an elevator. After "elevator", so can 2, Q or V1."""
    words = _words(text)
    if follows_elevator and words and re.fullmatch(r"\w?\d*", words[0]):
        return words[:1]
    return [word for word in words if not NOT_A_NAME.fullmatch(word)]
