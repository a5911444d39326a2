"""Bounds on input, far above real use, so that a broken file is refused quickly."""

MB = 1 << 20

# EPA's zips unpack to about 40 times their size; one row, repeated, to 300 times or more.
MAX_UNPACK_RATIO = 250
ALWAYS_UNPACKED_BYTES = 128 * MB
MAX_UNPACKED_BYTES = 64 * 1024 * MB
MAX_NESTED_ARCHIVES = 3
MAX_ARCHIVED_FILES = 100_000
# Files that are read whole: JSON, workbooks and small instrument files.
MAX_WHOLE_FILE_BYTES = 1024 * MB
MAX_LINE_BYTES = 16 * MB
MAX_COLUMNS = 50_000
MAX_HEADER_CHARACTERS = 200_000
MAX_SHEET_CELLS = 50_000_000
FIRST_YEAR = 1900
LAST_YEAR = 2100
