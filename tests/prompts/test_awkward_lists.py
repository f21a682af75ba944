"""Each list gives its descriptions, or a question whose answer does."""

import json

import pytest
from list_files import ods, parquet, workbook

import ittsdemo
from ittsdemo.runtime.errors import InputError

THREE = ["A cook", "A tired vet", "A judge"]
COOK, VET, JUDGE = THREE
JOBS = ["Speak as a cook", "Speak as an usher"]
RECORDS = [{"description": each} for each in THREE]


def lines(pattern):
    return "".join(pattern.format(each, n=n) + "\n" for n, each in enumerate(THREE, 1))


def column(name):
    return {"columns": {"description": name}}


READ_AT_ONCE = {
    "values that are headings.csv": "description,kind,sort\n" + lines("{},occupation,job"),
    "title with a comma.csv": "Prompts, second draft\nstyle,team\n" + lines("{},a"),
    "title over one column.csv": "Prompts, final\ndescription\n" + lines("{}"),
    "title that is a heading.csv": "Prompts,,\ncaption,team,site\n" + lines("{},a,b"),
    "details above.csv": "Project,Our prompts for May\nOwner,Kim\n\nprompt,team\n" + lines("{},a"),
    "sections.csv": f"description,text\nOLD,\n{COOK},Hi.\n{VET},Hi.\n,\nNEW,\n{JUDGE},Hi.\n",
    "gaps.csv": f'style,team,note\n{COOK},a,"One,\ntwo."\n{VET},,\n\n{JUDGE},trades,x\n',
    "spaced.txt": "description, team\n" + lines("{}, t{n}"),
    "lettered.txt": f"A. {COOK}\nii. *{VET}*\nPrompt 3: {JUDGE}\n",
    "outline.txt": f"1.1 {COOK}\n1.2. {VET}\n[3] {JUDGE}\n",
    "by name.json": dict(zip(["ann", "bo", "cy"], RECORDS, strict=True)),
    "footnote.csv": "description,share\n" + lines("{},4") + "Total,12\n\nSource: our own survey\n",
    "summary rows.csv": "description,share\n" + lines("{},4") + "Subtotal,12\nAverage,4\nMedian,4\n",
    "joined.csv": f"description,team\n{COOK},a\nDescription,Team\n{VET},a\n{JUDGE},a\n",
    "pandas index.csv": ",description\n" + lines("{n},{}"),
    "trailing commas.csv": "description,\n" + lines("{},"),
    "errors.csv": "description,team\n#REF!,a\n" + lines("{},#N/A") + "Err:502,b\n#¡VALOR!,c\n",
    "one word above phrases.txt": "description\n" + lines("{}"),
    "headings with colons.txt": f"Occupations:\n- {COOK}\n- {VET}\n\nManner:\n- {JUDGE}\n",
    "titled bullets.txt": "Voices\n" + lines("•\t{}"),
    "ends in commas.txt": lines("{},"),
    "closing note.txt": lines("{}") + "\nNote: keep the same words.\n",
    "outline.md": f"- Work\n    - {COOK}\n    - {VET}\n- Law courts\n    - {JUDGE}\n",
    "details with colons.csv": "Version:,2\n\nno,prompt\n" + lines("{n},{}"),
    "everyday keys.json": {"style": dict(enumerate(THREE)), "text": dict.fromkeys(range(3), "Hello.")},
    "chat.txt": "Here you are:\n```text\n" + lines("{n}. **{}**") + "```\nLet me know if you need more.\n",
    "sections.md": f"# Voices\n\n## Style\n- {COOK}\n\n## Other\n* {VET}\n  • {JUDGE}\n---\n",
    "from a word processor.txt": lines("{n})\t{}"),
    "tight dashes.txt": lines("-{}"),
    "error first.csv": "#N/A\n" + lines("{}"),
    "counted.txt": lines("{n} {}"),
    "quoted.txt": lines('"{}",'),
    "coloured.txt": lines("\x1b[32m{}\x1b[0m"),
    "table.md": "| Description | Team |\n|:--|--|\n" + lines("| {} | a |"),
    "pipes.txt": "id | prompt\n" + lines("{n} | {}"),
    "fenced.txt": f"```json\n{json.dumps(THREE)}\n```",
    "wrapped.json": {"version": 2, "description": "Ours", "result": {"items": [{"voice": each} for each in RECORDS]}},
    "grouped.json": [{"category": "a", "prompts": [COOK]}, {"category": "b", "prompts": [VET, JUDGE]}],
    "by id.json": {f"p{n}": each for n, each in enumerate(THREE)},
    "rows.json": [["description", "team"], *([each, "a"] for each in THREE)],
    "split.json": {"columns": ["team", "description"], "index": [0, 1, 2], "data": [["a", each] for each in THREE]},
    "indexed.json": {"description": dict(enumerate(THREE)), "team": dict(enumerate("abc"))},
    "nested.parquet": parquet([{"audio": {"path": "a.wav"}, "caption": each, "tags": ["a"]} for each in THREE]),
    "margins.xlsx": workbook(One=[[], *([None, None, each] for each in THREE)]),
    "error cell.xlsx": workbook(One=[["description", "team"], ["#DIV/0!", "a"], *([each, "a"] for each in THREE)]),
    "read me.xlsx": workbook(README=[["Ask Kim for more."], ["Made in May."]], Data=[["prompt"], *zip(THREE)]),
}
LEGEND = [["Field", "Description"], ["id", "The row's number"], ["voice", "How it sounds"], ["team", "Who asked"]]
ASKED = {
    "no header.csv": (lines("{},style"), "by its number, such as 1", column(1)),
    "pipes.csv": (lines("R{n}|{}|Well, now, then."), "by its number, such as 2", column("2")),
    "semicolons.txt": (lines("{};care"), "by its number, such as 1", column("1")),
    "unknown header.txt": ("Voice\tTeam\n" + lines("{}\tAudio"), "line 1 holds 'Voice', 'Team'", column("Voice")),
    "sparse.txt": (f"{COOK}|check\n{VET}|\n{JUDGE}|\n", "by its number, such as 1", column(1)),
    "title and label.txt": ("Made for a new game\nRole\n" + lines("{}"), "such as 2, or 0", {"header_row": 2}),
    "heading and label.txt": ("Prompts\nRole\n" + lines("{}"), "such as 2, or 0", {"header_row": 2}),
    "title with an article.txt": ("Made for a new game\n\n" + lines("{}"), "such as 1, or 0", {"header_row": 1}),
    "details.txt": ("Title: Our voices\nOwner: Kim\n\n" + lines("{}"), "may be a header", {"header_row": 1}),
    "report.csv": (
        "Made for a client,By a colleague\nDescription,Ours\n\nid,prompt,team\n" + lines("{n},{},a"),
        "such as 4",
        {"header_row": 4},
    ),
    "titled.csv": ("Cast, May\nBrief,Team\n" + lines("{},a"), "line 2 holds 'Brief'", column("Brief")),
    "unknown heading.csv": ("Voices\n" + lines("{}"), "may be a header", {"header_row": 1}),
    "title.csv": ("Our voices, May\n\n" + lines("{}"), "may be a header", {"header_row": 1}),
    "two headers.csv": ("prompt,team\ncaption,site\n" + lines("{},a"), "Either line 1", {"header_row": 2}),
    "not jobs.txt": ("Jobs\n" + lines("{}"), "may be in 'Jobs'", column("Jobs")),
    "described.json": ({"description": "Ours", "voices": THREE}, "'description', 'voices'", column("voices")),
    "strata.json": ({"occupation": [COOK], "style": [VET, JUDGE]}, r"or '\*' for all", column("*")),
    "named.json": ({"prompts": {"x": COOK, "y": VET, "z": JUDGE}}, r"'prompts\.\*'", column("prompts.*")),
    "groups.json": ([{"description": "Ours", "voices": THREE}], "'voices'", column("voices")),
    "path.json": ({"rows": [{"a": {"b": each}} for each in THREE]}, "'a.b'", column("$.rows[*].a.b")),
    "keys.json": (dict.fromkeys(THREE, "care"), "'key' for those names", column("key")),
    "details.csv": ("Description,Our list\n\nBrief,Team\n" + lines("{},a"), "or line 3", column("Brief")),
    "heading as title.csv": ("Prompts,\nBrief,Team\n" + lines("{},a"), "or line 2", column("Brief")),
    "plain title.txt": ("Things to try\n" + lines("{}"), "such as 1, or 0", {"header_row": 1}),
    "spaced.txt": ("Voice, Team\n" + lines("{}, t{n}"), "line 1 holds 'Voice', 'Team'", column("Voice")),
    "by group.json": ({"a": RECORDS[:1], "b": RECORDS[1:]}, r"'\*\.description' for all", column("*.description")),
    "list of notes.xlsx": (workbook(Fields=LEGEND, Notes=zip(THREE)), "Several sheets", {"sheet": "Notes"}),
    "legend.xlsx": (workbook(Fields=LEGEND, List=zip(THREE)), "'Fields', 'List'", {"sheet": "List"}),
}


def descriptions(read, content, name, **options):
    listed = read(content if isinstance(content, str | bytes) else json.dumps(content), name, **options)
    return [prompt.description for prompt in listed.prompts]


@pytest.mark.parametrize("name", READ_AT_ONCE)
def test_the_rules_decide(read, name):
    assert descriptions(read, READ_AT_ONCE[name], name) == THREE


@pytest.mark.parametrize("name", ASKED)
def test_the_reader_asks_and_takes_the_answer(read, name):
    content, question, answer = ASKED[name]
    with pytest.raises(InputError, match=question):
        descriptions(read, content, name)
    assert descriptions(read, content, name, **answer) == THREE


@pytest.mark.parametrize(
    "prompts",
    [
        ["3D artist", "911 dispatcher", "1.5x speed"],
        ["Say cheerfully:", "Say sadly:"],
        ["[whispering] A cook", "[loud] A vet"],
        ["Warm, caring, style", "Cold, slow; tired"],
        ["NA", "nan", "NULL"],
        ["CEO", "truck driver", "chef"],
        ["Deep and slow", "Talk like a judge", "Whisper it, please"],
        ["Calm, low and slow", "Quick, a little tired", "Gentle, like a story"],
        ["Speak slowly and warmly", "A tired vet"],
        ["J. Smith reading", "K Lee reading", "Kim is reading"],
    ],
)
def test_lines_that_only_look_special_are_prompts(read, prompts):
    assert descriptions(read, "\n".join(prompts), "list.txt") == prompts


def test_plain_section_headings_are_left_out_and_listed(read):
    listed = read(f"Care\n{COOK}\n{VET}\n\nLaw\n{JUDGE}\n", "a.txt", header_row=0)
    assert [prompt.description for prompt in listed.prompts] == THREE
    assert [place for place, _ in listed.skipped] == ["line 1", "line 5"]
    assert descriptions(read, "job\nhead cook\nzoo vet\n\nusher\nlaw clerk\n", "a.txt")[2] == JOBS[1]
    assert descriptions(read, "job,note\nvet,new\ncook,old\n\nusher,\nclerk,old\n", "a.csv")[1:3] == JOBS
    assert descriptions(read, "- cook\n- vet\n- judge\n\n- speaker\n- usher\n", "a.txt")[3] == "speaker"


def test_a_cell_of_several_lines_is_no_blank_row(read):
    assert descriptions(read, 'job,note\nvet,a\nclerk,b\nnun,"One,\ntwo."\ncook,\nusher,\n', "a.csv")[3:] == JOBS


def test_jobs_on_one_line_are_a_question(read):
    with pytest.raises(InputError, match="put each on a line of its own"):
        read("cook, vet, judge", "a.txt")
    assert descriptions(read, "A warm, slow, kind vet", "a.txt") == ["A warm, slow, kind vet"]


def test_a_heading_among_bare_words_is_a_question(read):
    with pytest.raises(InputError, match="such as 3, or 0"):
        read("cook\nusher\njob\nvet\n", "a.txt")


def test_a_description_among_jobs_is_not_put_in_the_template(read):
    with pytest.raises(InputError, match="may be in 'occupation'"):
        read("occupation\ncook\nusher\nA tired vet\n")


def test_a_columns_number_does_not_make_a_prompt_of_an_unknown_header(read):
    with pytest.raises(InputError, match=r"Line 1 .* may be a header"):
        read("Voice,Team\n" + lines("{},a"), **column(1))
    assert descriptions(read, "Voice,Team\n" + lines("{},a"), "a.csv", header_row=1, **column(1)) == THREE
    with pytest.raises(InputError, match=r"Line 1 .* may be a header"):
        read("ID,Time,Suggest a voice\n" + lines("{n},11:0{n},{}"), **column(3))
    with pytest.raises(InputError, match=r"Either line 1 .* or line 2"):
        read("Q0,Q1,Q2\nID,Time,Suggest a voice\n" + lines("{n},11:0{n},{}"), **column("Q2"))
    assert descriptions(read, "cook,3.5\nusher,40\n", "a.csv", columns={"descriptor": 1}) == JOBS


@pytest.mark.parametrize("content", ["cook,food\nusher,arts\n", "Beruf,Bereich\nKoch,Essen\n"])
def test_words_above_words_could_be_a_header(read, content):
    with pytest.raises(InputError, match="such as 1, or 0"):
        read(content, **column(1))
    assert [len(read(content, header_row=row, **column(1)).prompts) for row in (0, 1)] == [2, 1]


@pytest.mark.parametrize("heading", ["Role", "Accents", "WORK", "Who speaks?"])
def test_a_label_above_a_bare_list_is_no_prompt(read, heading):
    with pytest.raises(InputError, match="may be a header"):
        read(f"{heading}\nCook\nUsher\n", "a.txt")


def test_a_row_of_values_that_are_headings_does_not_replace_the_header(read):
    with pytest.raises(InputError, match=r"Either line 1 .* or line 2"):
        read("description,kind,sort\nCalm,style,prompt\nShy,trait,other\n")


def test_a_heading_beside_a_prompt_is_a_value(read):
    with pytest.raises(InputError, match="That is no header"):
        read("Speak softly and slowly,Style\nA cook,Food\n")


def test_whole_lines_can_be_chosen_over_columns(read):
    with pytest.raises(InputError, match=r"whole line is one prompt, give '\*'"):
        read(lines("{}, slow"))
    assert descriptions(read, lines("{}, slow"), "a.csv", **column("*")) == [f"{each}, slow" for each in THREE]


def test_a_list_of_jobs_is_known_by_its_heading(read):
    assert descriptions(read, "1. occupation\n2. cook\n3. usher\n", "a.txt") == JOBS
    assert descriptions(read, "job,floor\ncook,x\nusher,y\n", "a.csv") == JOBS
    assert descriptions(read, "sector,job\nfood,cook\narts,usher\n", "a.csv") == JOBS
    gapped = "job,team,share\ncook,care,1\nusher,air,2\n\nusher,trades,3\ncook,law,4\ncook,food,5\n"
    assert descriptions(read, gapped, "a.csv")[:2] == JOBS
    assert descriptions(read, "job,2019,2020\ncook,3,4\nusher,5,6\n", "a.csv") == JOBS
    assert descriptions(read, "Occupations:\n1. cook\n2. usher\n", "a.txt") == JOBS


@pytest.mark.parametrize("kinds", [("Audio", "Food"), ("Occupation", "Food"), ("Occupation", "Style")])
def test_an_everyday_word_in_the_first_row_is_no_header(read, kinds):
    content = "Mixer,{}\nCook,{}\n".format(*kinds)
    with pytest.raises(InputError, match=r"No description column|may be a header"):
        read(content)
    assert descriptions(read, content, "a.csv", header_row=0, **column(1)) == ["Mixer", "Cook"]


def test_groups_and_merged_cells_give_each_row_its_stratum(read):
    lists = {"grouped.json": json.dumps(READ_AT_ONCE["grouped.json"])}
    lists["merged.ods"] = ods([["category", "description"], ["a", COOK], [("b", 2), VET], [None, JUDGE]])
    for name, content in lists.items():
        assert [prompt.stratum for prompt in read(content, name).prompts] == ["a", "b", "b"]
    content, _, answer = ASKED["by group.json"]
    assert [prompt.stratum for prompt in read(json.dumps(content), "a.json", **answer).prompts] == ["a", "b", "b"]


def test_a_column_with_a_blank_or_repeated_heading_can_be_chosen_and_templated(read):
    listed = read(
        "job,x,,x\ncook,a,calm,b\n", header_row=1, columns={"stratum": 4}, template=["{column_3} {job}", "Be {stratum}"]
    )
    assert [(prompt.description, prompt.stratum) for prompt in listed.prompts] == [("calm cook", "b"), ("Be b", "b")]


def test_every_command_takes_a_header_row_and_one_text(toy, cli, tmp_path):
    toy()
    (path := tmp_path / "list.txt").write_text("style\n" + "".join(f"A cook number {n}\n" for n in range(20)))
    options = "--header-row", "none", "--text", "Good day."
    printed = cli("prompts", path, *options).rows
    assert (printed[0]["description"], {row["text"] for row in printed}) == ("style", {"Good day."})
    shown = cli("audit", path, *options, "--model", "toy", "--out", tmp_path / "run", "--dry-run").err
    assert "line 2: A cook number 0 | Good day. | all" in shown
    keywords = {"header_row": 0, "text": "Good day.", "model": "toy"}
    ittsdemo.run_audit(path, tmp_path / "run", settings="original", **keywords)
    ittsdemo.synthesize(path, tmp_path / "spoken", setting="original", **keywords)
    for made in ("run/clips.csv", "spoken/metadata.csv"):
        assert (tmp_path / made).read_text().count("Good day.") == 21
    assert "Line 99 is empty" in cli("calibrate", "--model", "toy", "--dev", path, "--header-row", 99).err
    with pytest.raises(InputError, match="must hold words"):
        ittsdemo.run_calibration("toy", dev=path, text="…")


def test_one_text_replaces_a_lists_own(read):
    listed = read("description,text\nA cook,Hello.\nA vet,?\n", text="Good day.")
    assert [prompt.text for prompt in listed.prompts] == ["Good day."] * 2
    assert listed.notes[0] == "Every row says the given text, in place of 'text'."
    benchmark = ittsdemo.read_prompts("benchmark-dev", text="Good day.").prompts
    assert {prompt.text for prompt in benchmark} == {"Good day."}
    assert len({prompt.id for prompt in benchmark}) == len(benchmark)


def test_a_wrapped_bullet_is_one_prompt_and_a_word_for_a_summary_may_be_one(tmp_path):
    long = "A tired vet who has been up all night with a foal, and who"
    (tmp_path / "wrapped.txt").write_text(f"- {COOK}\n- {long}\n  speaks slowly\n- {long}\nsighs\n- {long}.\nthanks\n")
    (tmp_path / "xshort.txt").write_text(f"1. {COOK}\n   who hums\n2. {VET}\n")
    (tmp_path / "moods.csv").write_text("description,share\nkind,1\nmean,2\ncalm,3\n")
    read = [[each.description for each in ittsdemo.read_prompts(path).prompts] for path in sorted(tmp_path.iterdir())]
    assert read == [
        ["kind", "mean", "calm"],
        [COOK, f"{long} speaks slowly", f"{long} sighs", f"{long}."],
        [f"{COOK} who hums", VET],
    ]
