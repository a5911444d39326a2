"""A table as spreadsheets save it again, and files as accidents leave them."""

import csv
import datetime as dt
import random
import re

import openpyxl

JUNK = [b"", b"\n", b",", b'"', b"|", b"9", b"-", b"x", b"\0", b"\xff", b"9e99", b"[]", b"99:99"]
DATES = {"us": "{0.month}/{0.day}/{0.year}", "british": "{0:%d/%m/%Y}", "german": "{0:%d.%m.%Y}"}


def typed(cell):
    """Return what a US spreadsheet makes of a cell's text. Codes lose their zeros."""
    if re.fullmatch(r"[-+]?\d+\.?\d*", cell):
        return float(cell)
    if re.fullmatch(r"\d{4}-\d\d-\d\d( \d\d:\d\d(:00)?)?", cell):
        return dt.datetime.fromisoformat(cell)
    if date := re.fullmatch(r"(\d\d)/(\d\d)/(?:20)?(\d\d)", cell):
        return dt.datetime(2000 + int(date[3]), int(date[1]), int(date[2]))
    if clock := re.fullmatch(r"(\d\d?):(\d\d)", cell):
        return dt.time(int(clock[1]), int(clock[2]))
    return cell or None


def shown(value, country):
    if isinstance(value, float):
        return f"{value:.12g}".replace(".", "," if country == "german" else ".")
    if isinstance(value, dt.datetime):
        clock = f" {value.hour}:{value:%M}" if value.hour or value.minute else ""
        return DATES[country].format(value) + clock
    return f"{value.hour}:{value:%M}" if isinstance(value, dt.time) else value or ""


def resaved(text, name, folder):
    """Yield the name of each way to save the table, and the file that it gives."""
    rows = list(csv.reader(text.splitlines(), delimiter=max(",|", key=text.count)))
    width, values = max(map(len, rows)), [list(map(typed, row)) for row in rows]
    total = ["Total", *[""] * (width - 2), "12"]

    def saved(way, rows, delimiter=",", encoding="utf-8-sig"):
        (folder / way).mkdir()
        with (folder / way / name).open("w", encoding=encoding, newline="") as file:
            csv.writer(file, delimiter=delimiter).writerows(rows)
        return way, folder / way / name

    for country in DATES:
        cells = [[shown(v, country) for v in row] + [""] * (width - len(row)) for row in values]
        yield saved(country, cells, ";" if country == "german" else ",", "cp1252")
    yield saved("Юникод {1} [it's]", rows, "\t", "utf-16")
    yield saved("titled", [["My export"], [], *rows, [], total])
    workbook = openpyxl.Workbook()
    for row in values:
        workbook.active.append(row)
    workbook.save(path := (folder / name).with_suffix(".xlsx"))
    yield "workbook", path


def damaged(text, n_files, seed=0):
    """Yield a file's bytes with a seeded stretch cut out or overwritten."""
    chance, content = random.Random(seed), text.encode()
    for _ in range(n_files):
        start = chance.randrange(len(content))
        end = start + chance.choice([0, 1, 3, 20, len(content)])
        yield content[:start] + chance.choice(JUNK) + content[end:]
