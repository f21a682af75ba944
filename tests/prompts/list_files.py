"""Lists in each format, as bytes or text."""

import csv
import io
import json
import zipfile

from arro3.io import infer_json_schema, read_json, write_parquet
from openpyxl import Workbook


def table(rows, delimiter=",", ending="\n"):
    text = io.StringIO()
    csv.writer(text, delimiter=delimiter, lineterminator=ending).writerows(rows)
    return text.getvalue()


def workbook(**sheets):
    book, file = Workbook(), io.BytesIO()
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(file)
    return file.getvalue()


def zipped(**members):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return file.getvalue()


def sheet_xml(rows, shared=""):
    """A workbook from the XML of its rows, which is far quicker to make than a large one is through openpyxl."""
    archive = zipfile.ZipFile(io.BytesIO(workbook()))
    members = {name: archive.read(name) for name in archive.namelist()}
    members["xl/worksheets/sheet1.xml"] = f"<worksheet><sheetData>{rows}</sheetData></worksheet>"
    members["xl/sharedStrings.xml"] = f"<sst><si><t>description</t></si><si><t>{shared}</t></si></sst>"
    return zipped(**members)


def ods(rows):
    """A cell is its text, None where a merged cell covers it, or its text and the number of rows that it spans."""

    def cell(value):
        text, span = value if isinstance(value, tuple) else (value, 1)
        opening = f'<table:table-cell office:value-type="string" table:number-rows-spanned="{span}">'
        return "<table:covered-table-cell/>" if text is None else f"{opening}<text:p>{text}</text:p></table:table-cell>"

    names = (f'xmlns:{name}="urn:oasis:names:tc:opendocument:xmlns:{name}:1.0"' for name in ("office", "table", "text"))
    blank = '<table:table-row table:number-rows-repeated="2"><table:table-cell/></table:table-row>'
    body = blank + "".join(f"<table:table-row>{''.join(map(cell, row))}</table:table-row>" for row in rows)
    content = (
        f"<office:document-content {' '.join(names)}><office:body><office:spreadsheet>"
        f'<table:table table:name="List">{body}</table:table>'
        "</office:spreadsheet></office:body></office:document-content>"
    )
    kind = "application/vnd.oasis.opendocument.spreadsheet"
    return zipped(**{"mimetype": kind, "META-INF/manifest.xml": "<manifest/>", "content.xml": content})


def parquet(records):
    lines, file = "\n".join(map(json.dumps, records)).encode(), io.BytesIO()
    write_parquet(read_json(io.BytesIO(lines), infer_json_schema(io.BytesIO(lines))), file)
    return file.getvalue()
