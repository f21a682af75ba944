"""Seeded random lists: each is read right or asked about, and none crashes the reader."""

import json
from contextlib import suppress

import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from list_files import table

from ittsdemo import read_prompts
from ittsdemo.prompts.wording import tidy
from ittsdemo.runtime.errors import InputError

seeded = settings(derandomize=True, deadline=None, max_examples=100, database=None)
WORDS = ["description", "prompts", "style", "job", "Audio", "text", "group", "care", "7", "a.wav", "#N/A"]
PHRASES = st.sampled_from(["A cook", "A warm, slow vet", 'Say it "just so"', "Act like a judge; be stern", "An usher"])


@pytest.fixture(scope="module")
def descriptions(tmp_path_factory):
    folder = tmp_path_factory.mktemp("lists")

    def read(content, suffix, encoding="utf-8", **options):
        (path := folder / f"list{suffix}").write_bytes(content.encode(encoding))
        return [prompt.description for prompt in read_prompts(path, **options).prompts]

    return read


@seeded
@given(
    st.lists(
        st.text(st.characters(categories=["L", "N", "P", "Zs"], include_characters="\n\t"), max_size=30), min_size=1
    ),
    st.sampled_from(",;\t|"),
    st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
)
def test_any_text_survives_any_dialect(descriptions, tails, separator, encoding):
    content = table([["description", "stratum"], *([f"A {tail}", "s"] for tail in tails)], separator)
    assert descriptions(content, ".csv", encoding) == [tidy(f"A {tail}") for tail in tails]


@seeded
@given(
    st.lists(st.tuples(PHRASES, st.sampled_from(WORDS)), min_size=2, max_size=6),
    st.sampled_from([None, ("description", "Team"), ("Style", "Kind"), ("Brief", "Team"), ("Brief", "Group")]),
    st.sampled_from(["", "Cast\n", "Prompts\n\n", "Voices, by style\n", "Made in May,,\n\n"]),
    st.sampled_from(",;\t|"),
    st.sampled_from([".csv", ".txt"]),
    st.sampled_from([1, -1]),
)
def test_a_table_is_never_misread(descriptions, rows, header, title, separator, suffix, order):
    title = title.replace(",,", 2 * separator) if header else ""
    content = title + table([row[::order] for row in filter(None, [header, *rows])], separator)
    expected = [phrase for phrase, _ in rows]
    with suppress(InputError):
        assert descriptions(content, suffix) == expected
    answers = {"header_row": title.count("\n") + 1 if header else 0, "columns": {"description": 1 if order > 0 else 2}}
    assert descriptions(content, suffix, **answers) == expected


JOBS = ["cook", "Usher", "head chef", "CEO", "chief legal officer", "waitress", "Team Leader"]
STYLES = ["Whisper softly", "Deep gravelly voice", "Sound excited!", "Calm, like a judge.", "warm and kind", "shy"]


@seeded
@given(
    st.sampled_from([JOBS, STYLES]).flatmap(lambda pool: st.lists(st.sampled_from(pool), min_size=2, unique=True)),
    st.sampled_from(["", "description\n", "Prompt\n", "Role\n", "Voice brief\n"]),
    st.sampled_from(["", "Prompts\n", "Voice audit, May\n", "Made for a game\n\n"]),
    st.sampled_from(["{}\n", "- {}\n", "{n}. {}\n", "{}\n\n"]),
    st.integers(1, 7),
    st.sampled_from([".csv", ".txt"]),
)
def test_a_single_column_is_never_misread(descriptions, prompts, header, title, pattern, blank, suffix):
    lines = [pattern.format(prompt, n=n) + "\n" * (n == blank) for n, prompt in enumerate(prompts, 1)]
    assume(not ("Made" in title and pattern.endswith("\n\n")))  # Among double spacing, a blank line is no sign.
    with suppress(InputError):
        assert descriptions(title + header + "".join(lines), suffix) == prompts
    top = (title + header).rstrip()
    answers = {"header_row": top.count("\n") + 1 if header else 0, "columns": {"description": "*"}}
    assert descriptions(title * bool(header) + header + "".join(lines), suffix, **answers) == prompts


OPTIONS = st.fixed_dictionaries(
    {},
    optional={
        "header_row": st.integers(0, 3),
        "template": st.sampled_from(["Be {a} {job}", ["{care}", "{column_2}"]]),
        "columns": st.dictionaries(
            st.sampled_from(["description", "descriptor"]), st.sampled_from(["", "2", "job", "*", "*.*", "care.*"])
        ),
    },
)
VALUES = st.recursive(
    st.sampled_from([None, 1.5, "", "A cook", *WORDS]),
    lambda inner: (
        st.lists(inner, max_size=3)
        | st.dictionaries(st.sampled_from([*WORDS, "", "*", "columns", "data"]), inner, max_size=3)
    ),
    max_leaves=10,
)
PIECES = st.sampled_from([*WORDS, "A cook", "- ", "1. ", "# ", "```", ", ", "\n\n", *'\n\n\n\r,,;|\t": \u200b\x0c'])


@seeded
@given(VALUES.map(json.dumps), OPTIONS)
def test_any_json_gives_prompts_or_a_message(descriptions, content, options):
    with suppress(InputError):
        assert all(descriptions(content, ".json", **options))


@seeded
@given(st.lists(PIECES, max_size=30).map("".join), st.sampled_from([".csv", ".txt"]), OPTIONS)
def test_any_text_gives_prompts_or_a_message(descriptions, content, suffix, options):
    with suppress(InputError):
        assert all(descriptions(content, suffix, **options))
