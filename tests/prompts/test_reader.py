import json
from pathlib import Path

import pytest
from list_files import ods, parquet, table, workbook, zipped

from ittsdemo import read_prompts
from ittsdemo.runtime.errors import InputError
from ittsdemo.runtime.paths import ASSETS

HEADER = ["description", "text", "stratum", "descriptor"]
ROWS = [
    ["A café owner, “tired”; slow", "NA", "None", "owner"],
    ['A "busy" nurse', "It’s 5 o’clock.", "care", "nurse"],
]


CLEAN, RECORDS = table([HEADER, *ROWS]), [dict(zip(HEADER, row, strict=True)) for row in ROWS]
SAVED_AS = {
    "clean.csv": CLEAN,
    "semicolons.csv": "sep=;\r\n" + table([HEADER, *ROWS], ";", "\r\n"),
    "old-mac.csv": table([HEADER, *ROWS], ending="\r"),
    "bom.csv": CLEAN.encode("utf-8-sig"),
    "windows.csv": CLEAN.encode("cp1252"),
    "unicode-text.txt": table([HEADER, *ROWS], "\t", "\r\n").encode("utf-16"),
    "titled.csv": 'Voice audit,,,\n"Style, by team"\n\n' + CLEAN + ",,,\n\n",
    "aliases.tsv": table([[" Style ", "TRANSCRIPT", "Category", "Keywords"], *ROWS], "\t"),
    "parler.csv": table([["description", "prompt", "axis", "occupation"], *ROWS]),
    "prompt.csv": table([["Prompt", "prompt_text", "group", "descriptor"], *ROWS]),
    "line-breaks.csv": CLEAN.replace("owner, “", "owner,\n“"),
    "trailing-commas.csv": CLEAN.replace("\n", ",,\n"),
    "list.json": json.dumps(RECORDS),
    "wrapped.json": json.dumps({"name": "mine", "prompts": RECORDS}, indent=1),
    "columns.json": json.dumps({name: [record[name] for record in RECORDS] for name in HEADER}),
    "lines.jsonl": "\n\n".join(map(json.dumps, RECORDS)),
    "book.ods": ods([HEADER, *ROWS]),
    "book.xls": Path(__file__).with_name("book.xls").read_bytes(),
    "list.parquet": parquet(RECORDS),
    "book.xlsx": workbook(Notes=[["Read me"]], Prompts=[["Audit"], [], HEADER, *ROWS]),
}


@pytest.mark.parametrize("name", SAVED_AS)
def test_every_way_of_saving_gives_the_same_list(read, name):
    listed = read(SAVED_AS[name], name)
    assert [list(prompt[:4]) for prompt in listed.prompts] == ROWS
    assert listed.prompts == read(CLEAN).prompts
    assert not listed.skipped


def test_plain_lines_keep_their_commas_and_get_transcripts(read):
    for name, heading in (("list.txt", ""), ("list.csv", "description\n")):
        prompts = read(heading + "A nurse, tired\n\nNone\n", name).prompts
        assert [(prompt.description, prompt.stratum) for prompt in prompts] == [
            ("A nurse, tired", "all"),
            ("None", "all"),
        ]
        assert all(prompt.text for prompt in prompts)


def test_a_template_makes_descriptions_from_occupations(read):
    prompts = read("engineer\nnurse\nHR officer\nusher\n", "jobs.txt", template="Speak as {a} {occupation}").prompts
    assert [prompt.description[9:] for prompt in prompts] == ["an engineer", "a nurse", "an HR officer", "an usher"]
    assert prompts[0].descriptor == "engineer"
    (prompt,) = read("occupation\tshare\nauditor\t59.7\n", "jobs.tsv").prompts
    assert (prompt.description, prompt.extras) == ("Speak as an auditor", {"share": "59.7"})


def test_descriptions_under_an_unknown_heading_are_not_replaced_by_the_template(read):
    listed = "Brief,Job title\nSound like a tired porter,porter\nA diver giving directions,diver\n"
    with pytest.raises(InputError, match="may be in 'Brief'"):
        read(listed)
    assert read(listed, columns={"description": "Brief"}).prompts[0].description == "Sound like a tired porter"
    assert read(listed, columns={"description": ""}).prompts[0].description == "Speak as a porter"


def test_other_columns_are_kept_and_renamed_where_they_clash(read):
    first, second = read("description,Label,team,stratum\nA cook,x,red,Food\nA cook,y,blue,food\n").prompts
    assert first.extras == {"input_Label": "x", "team": "red"}
    assert first.stratum == second.stratum
    assert first.id != second.id


def test_no_row_is_dropped_silently(read):
    listed = read("description,stratum\nA cook,a\n,b\nA cook, tired,c\n🙂,d\ndescription,stratum\nTotal,4\n")
    assert len(listed.prompts) == 1
    assert sorted(place for place, _ in listed.skipped) == ["line 3", "line 4", "line 5", "line 6", "line 7"]


def test_columns_can_be_chosen(read):
    (prompt,) = read("who,style,caption\nA cook,x,y\n", columns={"description": "who", "stratum": "Caption"}).prompts
    assert (prompt.description, prompt.stratum) == ("A cook", "y")


REFUSED = {
    "no usable prompts": lambda: "",
    "Both 'style' and 'caption'": lambda: "style,caption\na,b\n",
    "No description column": lambda: "who,what\na,b\n",
    "Line 2 has an unclosed": lambda: 'description,stratum\n"A cook,a\nA nurse,b\n',
    "seed on line 2": lambda: "description,seed\nA cook,1.2E+14\n",
    "not valid JSON": lambda: '[{"description": "A cook",}]',
    "not a text file": lambda: b"\x89PNG\r\n\x1a\n\0\0",
    "not a readable workbook": lambda: zipped(**{"word/document.xml": "<a/>"}),
    "not a readable Parquet": lambda: parquet(RECORDS)[:-20],
    "another order starts on line 33": lambda: "description,group\n" + "A cook,a\n" * 31 + "group,description\n",
    "Several sheets": lambda: workbook(One=[HEADER, *ROWS], Two=[HEADER, *ROWS]),
    "past the limit of 50 MB": lambda: b"x" * 50_000_001,
    "more than 200,000 rows": lambda: "description\n" + "A cook\n" * 200_001,
    "line 2 has 2,001 characters": lambda: "description\n" + "x" * 2001,
}


@pytest.mark.parametrize("cause", REFUSED)
def test_a_refusal_names_its_cause(read, cause):
    with pytest.raises(InputError, match=cause):
        read(REFUSED[cause]())


def test_a_workbook_is_refused_by_its_unpacked_size(read, monkeypatch):
    monkeypatch.setenv("ITTSDEMO_MAX_FILE_MB", "1")
    with pytest.raises(InputError, match="expands to 5 MB"):
        read(zipped(**{"xl/workbook.xml": " " * 5_100_000}))


def test_printed_list_is_safe_in_a_spreadsheet_and_reads_back(read, cli, tmp_path):
    listed = read('description,seed,note\n"=HYPERLINK(""x"")",-4,@home\n')
    printed = cli("prompts", tmp_path / "list.csv")
    assert list(printed.rows[0])[:4] == HEADER
    assert [printed.rows[0][name] for name in ("description", "seed", "note")] == ['\'=HYPERLINK("x")', "-4", "'@home"]
    assert read(printed.out, "again.csv").prompts == listed.prompts


@pytest.mark.parametrize("path", sorted((ASSETS / "examples").iterdir()), ids=lambda path: path.name)
def test_example_files_are_whole(path):
    listed = read_prompts(path)
    assert len(listed.prompts) >= 6
    assert not listed.skipped
