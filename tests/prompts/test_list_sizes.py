"""Small files that stand for huge lists are refused, before they take the memory."""

import json
import sys
import tracemalloc

import pytest
from list_files import sheet_xml, workbook

from ittsdemo.runtime.errors import InputError

HEADER = '<row r="1"><c r="A1" t="s"><v>0</v></c></row>'
only_linux = pytest.mark.skipif(sys.platform != "linux", reason="Only Linux limits a process's memory.")


def shared_rows(count):
    return HEADER + "".join(f'<row r="{n}"><c r="A{n}" t="s"><v>1</v></c></row>' for n in range(2, count + 2))


def nested(depth):
    return '[{"description": "A cook", "x": ' + "[" * depth + "]" * depth + "}]"


REFUSED = [
    ("nested more than 20 deep", lambda: nested(500)),
    ("nested more than 20 deep", lambda: nested(50_000)),
    ("has 239,999 characters", lambda: sheet_xml(shared_rows(1), "music " * 40_000)),
    ("5,000,000 cells", lambda: "description" + ",x" * 199 + "\n" + "a\n" * 26_000),
    ("past the limit of 200", lambda: "description,x\nA cook" + "," * 3_000_000),
    ("past the limit of 200", lambda: json.dumps([{"description": "A cook", n: 1} for n in range(5000)])),
    ("more than 200,000 rows", lambda: "1\n" * 3_000_000),
    ("50 MB of text", lambda: json.dumps([{"note": "x" * 30_000, "prompts": ["A cook"] * 20_000}])),
    pytest.param("too large to open", lambda: sheet_xml(shared_rows(30_000), "x" * 32_000), marks=only_linux),
    pytest.param(
        "too large to open",
        lambda: sheet_xml(HEADER + '<row r="1048576"><c r="Z1048576"><v>1</v></c></row>'),
        marks=only_linux,
    ),
]


@pytest.mark.parametrize(("cause", "content"), REFUSED)
def test_it_is_refused_in_little_memory(read, cause, content):
    data = content()
    tracemalloc.start()
    try:
        with pytest.raises(InputError, match=cause):
            read(data)
        assert tracemalloc.get_traced_memory()[1] < 60e6
    finally:
        tracemalloc.stop()


def test_a_long_sheet_of_27_columns_is_read(read):
    rows = [["description", *(f"note {n}" for n in range(26))], ["A cook"], *[[]] * 45_000, ["A vet", *range(26)]]
    assert [prompt.extras["note 25"] for prompt in read(workbook(List=rows)).prompts] == ["", "25"]
