"""One small table, written as each kind of file that PrefLab imports."""

import csv
import struct
import zipfile
from collections.abc import Callable
from functools import partial
from pathlib import Path

Row = tuple[str | float, ...]

NAMES = ("AGE", "SCORE", "ARM")
ROWS: tuple[Row, ...] = (
    (34.0, 0.725, "Placebo"),
    (71.0, -0.5, "Treated"),
    (58.0, 12.25, "Placebo"),
)
_CELLS = [(r, c, cell) for r, row in enumerate((NAMES, *ROWS)) for c, cell in enumerate(row)]


def _text(separator: str, decimal: str, encoding: str, path: Path) -> None:
    with path.open("w", encoding=encoding, newline="") as stream:
        rows = ([str(cell).replace(".", decimal) for cell in row] for row in (NAMES, *ROWS))
        csv.writer(stream, delimiter=separator).writerows(rows)


def _labelled(kind: str, path: Path, **options: bool) -> None:
    import pandas as pd
    import pyreadstat

    getattr(pyreadstat, f"write_{kind}")(pd.DataFrame(ROWS, columns=NAMES), str(path), **options)


def _xlsx(path: Path) -> None:
    import openpyxl

    workbook = openpyxl.Workbook()
    for row in (NAMES, *ROWS):
        workbook.worksheets[0].append(row)
    workbook.save(path)


def _zip(path: Path, parts: dict[str, str | bytes]) -> None:
    with zipfile.ZipFile(path, "w") as archive:
        for name, content in parts.items():
            archive.writestr(name, content)


def _ods(path: Path) -> None:
    def cell(value: str | float) -> str:
        kind = '"string"' if isinstance(value, str) else f'"float" office:value="{value}"'
        shown = f"<text:p>{value}</text:p>"
        return f"<table:table-cell office:value-type={kind}>{shown}</table:table-cell>"

    rows = (f"<table:table-row>{''.join(map(cell, r))}</table:table-row>" for r in (NAMES, *ROWS))
    spaces = " ".join(
        f'xmlns:{name}="urn:oasis:names:tc:opendocument:xmlns:{name}:1.0"'
        for name in ("office", "table", "text")
    )
    content = (
        f"<office:document-content {spaces}><office:body><office:spreadsheet>"
        f'<table:table table:name="Data">{"".join(rows)}</table:table>'
        "</office:spreadsheet></office:body></office:document-content>"
    )
    kind = "application/vnd.oasis.opendocument.spreadsheet"
    _zip(path, {"mimetype": kind, "META-INF/manifest.xml": "<manifest/>", "content.xml": content})


def _xls(path: Path) -> None:
    """The fewest records that make a sheet ([MS-XLS]), in a compound file ([MS-CFB])."""

    def record(kind: int, body: bytes = b"") -> bytes:
        return struct.pack("<HH", kind, len(body)) + body

    def book(sheet_start: int) -> bytes:
        sheet = record(0x85, struct.pack("<IxxBx4s", sheet_start, 4, b"Data"))
        return record(0x809, struct.pack("<HH12x", 0x600, 5)) + sheet + record(0x0A)

    def entry(name: str, kind: int, child: int, start: int, size: int) -> bytes:
        title = name.encode("utf-16-le")
        return struct.pack(
            "<64sHBB3i36xiQ", title, len(title) + 2, kind, 1, -1, -1, child, start, size
        )

    stream = book(len(book(0))) + record(0x809, struct.pack("<HH12x", 0x600, 0x10))
    for r, c, cell in _CELLS:
        if isinstance(cell, str):
            stream += record(0x204, struct.pack("<HHxxHx", r, c, len(cell)) + cell.encode())
        else:
            stream += record(0x203, struct.pack("<HHxxd", r, c, cell))
    # Sector 0 lists the sectors, 1 is the directory, and 2 to 9 hold the stream.
    header = bytes.fromhex("d0cf11e0a1b11ae1") + struct.pack(
        "<16x5H10x9i", 0x3E, 3, 0xFFFE, 9, 6, 1, 1, 0, 4096, -2, 0, -2, 0, 0
    )
    sectors = struct.pack("<10i", -3, -2, *range(3, 10), -2)
    directory = entry("Root Entry", 5, 1, -2, 0) + entry("Workbook", 2, -1, 2, 4096)
    parts = (header.ljust(512, b"\xff"), sectors.ljust(512, b"\xff"), directory.ljust(512, b"\0"))
    path.write_bytes(b"".join(parts) + (stream + record(0x0A)).ljust(4096, b"\0"))


def _xlsb(path: Path) -> None:
    """The fewest records that make a sheet ([MS-XLSB])."""

    def record(kind: int, body: bytes = b"") -> bytes:
        return bytes([kind, len(body)] if kind < 128 else [kind, 1, len(body)]) + body

    def wide(text: str) -> bytes:
        return struct.pack("<I", len(text)) + text.encode("utf-16-le")

    sheet = record(0x81) + record(0x94, struct.pack("<4I", 0, len(ROWS), 0, len(NAMES) - 1))
    sheet += record(0x91)
    for r, c, cell in _CELLS:
        sheet += b"" if c else record(0, struct.pack("<I13x", r))
        kind, value = (6, wide(cell)) if isinstance(cell, str) else (5, struct.pack("<d", cell))
        sheet += record(kind, struct.pack("<I4x", c) + value)
    listed = record(0x9C, struct.pack("<II", 0, 1) + wide("rId1") + wide("Data"))

    def link(kind: str, target: str) -> str:
        kind = f"http://schemas.openxmlformats.org/officeDocument/2006/relationships/{kind}"
        relation = f'<Relationship Id="rId1" Type="{kind}" Target="{target}"/>'
        return f"<Relationships>{relation}</Relationships>"

    parts: dict[str, str | bytes] = {
        "_rels/.rels": link("officeDocument", "xl/workbook.bin"),
        "xl/workbook.bin": record(0x83) + record(0x8F) + listed + record(0x90) + record(0x84),
        "xl/_rels/workbook.bin.rels": link("worksheet", "worksheets/sheet1.bin"),
        "xl/worksheets/sheet1.bin": sheet + record(0x92) + record(0x82),
    }
    _zip(path, parts)


# No free library writes .sas7bdat, so it is the one kind that is missing.
WRITERS: dict[str, dict[str, Callable[[Path], None]]] = {
    "Text files": {
        ".csv": partial(_text, ",", ".", "utf-8"),
        ".tsv": partial(_text, "\t", ".", "utf-16"),
        ".txt": partial(_text, ";", ",", "cp1252"),
        ".dat": partial(_text, "|", ".", "utf-8-sig"),
    },
    "Workbooks": {".xlsx": _xlsx, ".xlsm": _xlsx, ".xlsb": _xlsb, ".xls": _xls, ".ods": _ods},
    "SPSS, Stata and SAS files": {
        ".sav": partial(_labelled, "sav"),
        ".zsav": partial(_labelled, "sav", compress=True),
        ".por": partial(_labelled, "por"),
        ".dta": partial(_labelled, "dta"),
        ".xpt": partial(_labelled, "xport"),
    },
}
