"""A table as one sheet of an Office Open XML workbook (ECMA-376).

Arrow builds the cells column by column, where the libraries for this format visit each in Python.
"""

import re
import zipfile
from typing import BinaryIO

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from gpuburst.core.errors import GpuburstError
from gpuburst.output.cells import as_arrow, as_text, by_blocks, header_of, is_number, joined, utf8

MOST_ROWS, LONGEST_CELL = 2**20 - 1, 2**15 - 1  # Excel's limits, with a row for the header
WIDEST_COLUMN = 60
TEXT_STYLE, HEADER_STYLE = 1, 2
# What XML cannot hold is spelled _x0001_, and so is an underscore that would read as such a code.
SPECIAL = "[&<>\x00-\x08\x0b-\x1f\ufffe\uffff]|_x[0-9A-Fa-f]{4}"
ENTITIES = {"&": "&amp;", "<": "&lt;", ">": "&gt;", "\r": "&#13;"}

SCHEMAS = "http://schemas.openxmlformats.org"
MAIN = f'xmlns="{SCHEMAS}/spreadsheetml/2006/main"'
RELATIONS = f"{SCHEMAS}/officeDocument/2006/relationships"
TYPES = "application/vnd.openxmlformats-"
XML = '<?xml version="1.0" encoding="UTF-8" standalone="yes"?>\n'


def _relations(**targets: str) -> str:
    links = "".join(
        f'<Relationship Id="rId{number}" Type="{RELATIONS}/{kind}" Target="{target}"/>'
        for number, (kind, target) in enumerate(targets.items(), 1)
    )
    return f'<Relationships xmlns="{SCHEMAS}/package/2006/relationships">{links}</Relationships>'


FIXED_PARTS = {
    "[Content_Types].xml": f"""<Types xmlns="{SCHEMAS}/package/2006/content-types">
<Default Extension="rels" ContentType="{TYPES}package.relationships+xml"/>
<Default Extension="xml" ContentType="application/xml"/>
<Override PartName="/xl/workbook.xml"
 ContentType="{TYPES}officedocument.spreadsheetml.sheet.main+xml"/>
<Override PartName="/xl/worksheets/sheet1.xml"
 ContentType="{TYPES}officedocument.spreadsheetml.worksheet+xml"/>
<Override PartName="/xl/styles.xml" ContentType="{TYPES}officedocument.spreadsheetml.styles+xml"/>
</Types>""",
    "_rels/.rels": _relations(officeDocument="xl/workbook.xml"),
    "xl/_rels/workbook.xml.rels": _relations(
        worksheet="worksheets/sheet1.xml", styles="styles.xml"
    ),
    "xl/workbook.xml": f"""<workbook {MAIN} xmlns:r="{RELATIONS}">
<bookViews><workbookView/></bookViews>
<sheets><sheet name="gpuburst" sheetId="1" r:id="rId1"/></sheets></workbook>""",
    # quotePrefix keeps a text cell text when someone edits it.
    "xl/styles.xml": f"""<styleSheet {MAIN}>
<fonts count="2"><font><sz val="11"/><name val="Calibri"/></font>
<font><b/><sz val="11"/><name val="Calibri"/></font></fonts>
<fills count="2"><fill><patternFill patternType="none"/></fill>
<fill><patternFill patternType="gray125"/></fill></fills>
<borders count="1"><border><left/><right/><top/><bottom/><diagonal/></border></borders>
<cellStyleXfs count="1"><xf numFmtId="0" fontId="0" fillId="0" borderId="0"/></cellStyleXfs>
<cellXfs count="3"><xf numFmtId="0" fontId="0" fillId="0" borderId="0" xfId="0"/>
<xf numFmtId="0" fontId="0" fillId="0" borderId="0" xfId="0" quotePrefix="1"/>
<xf numFmtId="0" fontId="1" fillId="0" borderId="0" xfId="0" applyFont="1"/></cellXfs>
<cellStyles count="1"><cellStyle name="Normal" xfId="0" builtinId="0"/></cellStyles>
</styleSheet>""",
}


def _escape(match: re.Match[str]) -> str:
    return ENTITIES.get(match[0]) or f"_x{ord(match[0][0]):04X}_{match[0][1:]}"


def _text_cells(cells: pa.Array, style: int) -> pa.Array:
    is_special = pc.match_substring_regex(cells, SPECIAL).fill_null(False)
    escaped = [re.sub(SPECIAL, _escape, cell) for cell in cells.filter(is_special).to_pylist()]
    cells = pc.replace_with_mask(cells, is_special, pa.array(escaped, pa.string()))
    opening = f'<c s="{style}" t="inlineStr"><is><t xml:space="preserve">'
    return joined(opening, cells, "</t></is></c>")


def _cells(column: pa.Array, style: int) -> pa.Array:
    if pa.types.is_boolean(column.type):
        return pc.if_else(column, '<c t="b"><v>1</v></c>', '<c t="b"><v>0</v></c>')
    if not is_number(column):
        return _text_cells(as_text(column), style)
    cells = joined("<c><v>", text := as_text(column), "</v></c>")
    if pc.any(is_infinite := pc.is_inf(column)).as_py():  # a sheet has no such number
        return pc.if_else(is_infinite, _text_cells(text, style), cells)
    return cells


def _rows(block: pa.RecordBatch, style: int = TEXT_STYLE) -> pa.Buffer:
    cells = (_cells(column, style).fill_null("<c/>") for column in block.columns)
    return utf8(joined("<row>", *cells, "</row>"))


def _width(name: str, column: pa.ChunkedArray) -> int:
    longest = 9 if is_number(column) else pc.max(pc.utf8_length(as_text(column))).as_py() or 0
    if longest > LONGEST_CELL:
        raise GpuburstError(
            f"A cell of {name} has {longest:,} characters, and xlsx holds {LONGEST_CELL:,}. "
            "Write a .tsv or .parquet file."
        )
    return min(max(longest, len(name)) + 4, WIDEST_COLUMN)


def _letters(number: int) -> str:
    return _letters((number - 1) // 26) + chr(ord("A") + (number - 1) % 26) if number else ""


def write_xlsx(frame: pd.DataFrame, file: BinaryIO) -> None:
    """The header is bold, stays in view and has filters."""
    if len(frame) > MOST_ROWS:
        raise GpuburstError(
            f"The table has {len(frame):,} rows, and xlsx holds {MOST_ROWS:,}. "
            "Write a .tsv or .parquet file, or keep the first rows with --top."
        )
    table = as_arrow(frame)
    extent = f"A1:{_letters(table.num_columns)}{len(table) + 1}"
    columns = "".join(
        f'<col min="{n}" max="{n}" width="{_width(name, table[n - 1])}" customWidth="1"/>'
        for n, name in enumerate(table.column_names, 1)
    )
    opening = f"""{XML}<worksheet {MAIN}><dimension ref="{extent}"/>
<sheetViews><sheetView workbookViewId="0">
<pane ySplit="1" topLeftCell="A2" activePane="bottomLeft" state="frozen"/>
</sheetView></sheetViews><cols>{columns}</cols><sheetData>"""
    header = _rows(header_of(table), HEADER_STYLE)
    # Not every spreadsheet reads ZIP64, so it is kept for a sheet that may pass 2 GiB.
    is_huge = 5 * table.nbytes + 32 * frame.size > zipfile.ZIP64_LIMIT
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for name, content in FIXED_PARTS.items():
            with archive.open(name, "w") as part:
                part.write((XML + content).encode())
        with archive.open("xl/worksheets/sheet1.xml", "w", force_zip64=is_huge) as sheet:
            sheet.writelines([opening.encode(), header])
            sheet.writelines(by_blocks(table, _rows))
            sheet.write(f'</sheetData><autoFilter ref="{extent}"/></worksheet>'.encode())
