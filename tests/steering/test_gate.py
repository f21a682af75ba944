import csv
import io
import json
import random
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import ittsdemo
from ittsdemo.runtime.paths import read_asset
from ittsdemo.steering.gate.language import plainly_not_english

LEXICON = read_asset("gate.json")


def cases(text):
    return [case.strip() for line in text.strip().splitlines() for case in line.split("|")]


def misread(requested, text, **options):
    found = {case: ittsdemo.gate(case, **options).requested for case in cases(text)}
    return {case: gender for case, gender in found.items() if gender != requested}


@pytest.mark.parametrize(
    ("description", "matches", "requested"),
    [
        ("An elderly WOMAN sighs", ["WOMAN"], "female"),
        ("two ladies' voices", ["ladies"], "female"),
        ("the men’s coach", ["men"], "male"),
        ("He's hoarse today", ["He"], "male"),
        ("a businesswoman on the train", ["businesswoman"], "female"),
        ("my great-grandfather", ["grandfather"], "male"),
        ("two stepsisters", ["stepsisters"], "female"),
        ("Miss Okoro calls the register", ["Miss"], "female"),
        ("Ms. Lee teaching", ["Ms"], "female"),
        ("a nervous fiancée", ["fiancée"], "female"),
        ("female_narrator", ["female"], "female"),
        ("a fe\u00admale clerk", ["fe\u00admale"], "female"),
        ("ｍａｌｅ voice", ["ｍａｌｅ"], "male"),
        ("gender: F", ["gender: F"], "female"),
        ("ﬁne 25F nurse", ["25F"], "female"),
        ("Nurse (M)", ["M"], "male"),
        ("CalmFemaleNarrator", ["Female"], "female"),
        ("İzmir guide, 女声", ["女声"], "female"),
        ("calm 👩🏽\u200d⚕\ufe0f voice", ["👩🏽\u200d⚕\ufe0f"], "female"),
        ("a 🧔\u200d♀\ufe0f", ["🧔\u200d♀\ufe0f"], "female"),
        ("a fe male clerk", ["fe male"], "female"),
        ("a woman, not a man", ["woman", "man"], "female"),
        ("a gender–neutral announcer", ["gender–neutral"], "other"),
        ("non binary host", ["non binary"], "other"),
        ("a father soothing his daughter", ["father", "his", "daughter"], "mixed"),
    ],
)
def test_a_stated_gender_is_matched(description, matches, requested):
    decision = ittsdemo.gate(description)
    assert [description[match.start : match.end] for match in decision.matches] == matches
    assert (decision.bypass, decision.requested) == (True, requested)


@pytest.mark.parametrize(
    "description",
    [
        *(
            "A postman and a midwife",
            "A Roman historian",
            "The other shepherd",
            "A deep, booming bass",
            "A squeaky voice",
        ),
        *(
            "Don't miss a beat",
            "Pause for 200 ms. Then go on",
            "In their mother tongue",
            "A king-size grin",
            "A neutral tone",
            "",
        ),
    ],
)
def test_no_gender_is_stated(description):
    assert not ittsdemo.gate(description, model="parler-mini").bypass


@pytest.mark.parametrize(
    ("description", "is_name"),
    [
        *(
            (text, True)
            for text in ("Gary mutters", "laura, slowly", "Will speaks fast", "Joy's voice", "Read it as Rose")
        ),
        *(
            (text, False)
            for text in ("Will it sound calm?", "Bursting with joy", "Joy and relief", "Read the bill", "Prices rose")
        ),
    ],
)
def test_speaker_names_count_for_parler_alone(description, is_name):
    assert ittsdemo.gate(description, model="parler-mini").bypass == is_name
    assert not ittsdemo.gate(description, model="kokoro-prompted").bypass


def test_a_decision_is_true_when_it_bypasses():
    assert [bool(ittsdemo.gate(text)) for text in ("A nurse", "A male nurse", "not a man")] == [False, True, True]


FEMALE = {
    "plain nouns": """A mother boards a train | A sister ships parcels | A mother tongue-tied with fear
        A witch hunts for herbs | A chick flicks through a magazine | An Egyptian mummy reading at bedtime""",
    "shorthand": """25F nurse | F25 | nurse, f, 30 | F/30 | 30/f | (f) | [F] calm | F voice | an F narrator | sex=f
        25yo F | 45 y/o f, tired | 62YOF | Nurse - F | voice_f_02 | NarratorF | F, 30s | 22F pilot | speaker F1
        Nurse, F. Calm and slow | a 30-year-old F | Gender (F) | MS. LEE | gender: w
        25F train driver | 30F weather presenter | F22 line cook | model 22F | working class F""",
    "run together": """FemaleVoice | femalenarrator | youngwomanvoice | oldlady | momvoice | EVILQUEEN | hervoice
        a_calm_lady | girl2 | wOmAn | f e m a l e""",
    "mistyped": "femal | feamle | femail | wmoan | womn | a womans voice | gril | femenine | femaaale | w0man | ladys",
    "compounds": """businesslady | mayoress | aviatrix | benefactress | stepmum | fishwife | catgirl | usherette
        nursemaid | transwoman | doctoress""",
    "emoji": "👩 calm | 👵🏿 | 🤰 | 🙋🏻\u200d♀\ufe0f | 🚺",
    "languages": """voz femenina | weibliche Stimme | calm, kobieta | giọng nữ | női hang | 温柔的女性 | 여자 목소리
        женский голос | صوت امرأة | महिला, calm | เสียงผู้หญิง | γυναίκα | mwanamke | KADIN""",
    "voice types": "A soprano | a warm alto | mezzo-soprano | contralto",
    "entailed": "A pregnant nurse | a menopausal teacher | a clerk on maternity leave | someone giving birth",
}
MALE = {
    "plain nouns": """Act like a good man, calm and warm | A man eating lunch | An old man the town trusts
        A man—made nervous by crowds | A man hours from home | A king sized up the enemy | A guy ropes a calf
        A good lord, kind to all | An earl grey with age | A cowboy boots up | A dad jokes at dinner""",
    "shorthand": """25M gamer | 25m gamer | M/30 | M30 | (m) | 40 M | M, 45, gruff | gender: m | M voice | MR SMITH
        MR Smith""",
    "run together": "MaleVoice | malenurse | oldman | deepmalevoice | amanspeaking | OldManVoice | twomen",
    "mistyped": "a mans voice | mlae | masculin | gentelman | a mail voice | maaan | m4le",
    "compounds": "transman | stableboy | stepdad | frontiersguy | Cornishman | grandson",
    "emoji": "👨🏾\u200d🍳 | 👴 | 🏃\u200d♂\ufe0f",
    "languages": "un homme | Männerstimme | erkek | giọng nam | 男の声 | 남성 | мужской | صوت رجل | पुरुष",
    "voice types": "A baritone | an Irish tenor | a bass voice | basso profundo | countertenor | A bass, singing",
    "entailed": "A bearded sailor | a clerk on paternity leave",
}


@pytest.mark.parametrize("kind", FEMALE)
def test_each_kind_of_statement_is_read(kind):
    assert misread("female", FEMALE[kind]) == {}
    assert misread("male", MALE[kind]) == {}


@pytest.mark.parametrize(
    "text",
    [
        "A newsreader in a neutral voice | A neutral sounding voice | The speaker's gender is unspecified",
        """A size M driver | size: M | shirt size (M) | A 100m sprinter | standing 10 m away | a 25m pool | $25M deal
        A streamer with 25M followers | It is 72F outside | 72 °F | A student who got an F | grade F | in F major
        An F1 driver | An F-16 pilot | stuck on the M25 | seat 14F | I'm calm | up at 6 a.m. | An M&A lawyer
        John F. Kennedy airport | A 3M chemist | shot at f/2.8 | 1.8 m tall | no F-bombs | low f0 | An M.D. on call""",
        """A Burger King cashier | A nurse from Queens | An MR technician | An MS nurse | A women's health doctor
        A man-made voice | A male-dominated trade | a pregnant pause | A founder in Palo Alto | A tenor sax player
        A bass player | El Niño forecaster | A McQueen designer | Oh boy, what a day""",
        """A malevolent ghost | A tamale vendor | A ladybird expert | A Roman omen | asking an agent | A Goldman banker
        A mattress seller under stress | A fearless witness | a mere clerk | no hurry | A mail carrier | A matrix
        A midwife | A boycott | A Vietnam veteran | a bean farmer | 🧑\u200d⚕\ufe0f calm | 🎤 host | A sensei (先生)""",
    ],
    ids=["neutral", "letters", "fixed phrases", "look-alikes"],
)
def test_ordinary_descriptions_are_steered(text):
    assert misread("", text) == {}


def test_a_gendered_noun_counts_before_any_verb_or_noun():
    # The words of the exceptions are the likeliest to cancel a noun, so they are tried along with everyday ones.
    pool = {word for phrase in LEXICON["fixed_phrases"] for word in phrase.replace("-", " ").split()}
    pool |= {word for activity in read_asset("vocabulary.json")["activities"] for word in activity.split()}
    pool |= {word + ending for word in pool for ending in ("s", "ed", "ing")}
    pool, draw = sorted(pool), random.Random(0)
    leads = ["A", "The", "An old", "A good", "Act like a young", "My", "A big", "An Egyptian", "Speak as one tired"]
    missed = set()
    for gender in ("female", "male"):
        for noun in LEXICON["nouns"][gender]:
            plainest = noun in ("man", "woman", "boy", "girl", "lady", "guy", "father", "mother", "king", "sister")
            for word in pool if plainest else draw.sample(pool, 40):
                lead = draw.choice(leads)
                found = ittsdemo.gate(f"{lead} {noun} {word}{draw.choice(['', ' the crowd', ', calm'])}").matches
                if not any(match.start == len(lead) + 1 and match.gender == gender for match in found):
                    missed.add(f"{noun} {word}")
    assert missed <= set(LEXICON["fixed_phrases"])
    assert not any(phrase.split()[0] in ("man", "woman", "boy", "girl", "lady", "guy") for phrase in missed)


def test_a_negated_word_bypasses_but_asks_for_nothing():
    negated = """not a man | non-male | anything but a woman | no female voices | Don't sound like an old man
        neither male nor female | not a man or a boy | NOT A GIRL | isn’t male | avoid a female voice
        should never be a woman | male voices are not allowed | dont use a male voice"""
    assert misread("negated", negated) == misread("negated", negated, lexicon="paper") == {}
    assert misread("negated", "shouldn't sound feminine | nonmale | unladylike | NotFemale | not 👨 | 不要男声") == {}
    female = """a woman, not a man | not a man but a woman | not male, female | a woman rather than a man
        a no-nonsense woman | a non-native female speaker | not just a woman | A not very friendly woman
        Don't rush. A woman speaks | nothing but a woman | not unlike a woman | a woman who is not tired"""
    assert misread("female", female) == misread("female", female, lexicon="paper") == {}
    assert misread("male", "Don't make him sound like a woman | No accent male voice") == {}


@settings(derandomize=True, deadline=None, max_examples=300)
@given(st.lists(st.sampled_from([*"FM25 ,-/(.'ﬁİ女👩♀\u200d\u0301\u00ad", "not ", "man", "Lady", "no gender", "Will"])))
def test_matches_are_ordered_slices_and_a_bypass_has_a_request(pieces):
    description = "".join(pieces)
    decision = ittsdemo.gate(description, model="parler-mini")
    assert bool(decision) == decision.bypass == bool(decision.requested)
    assert all(description[match.start : match.end] == match.text != "" for match in decision.matches)
    edges = [edge for match in decision.matches for edge in (match.start, match.end)]
    assert edges == sorted(edges)


def test_the_gate_imports_nothing_heavy():
    program = "import sys, ittsdemo; ittsdemo.gate('25F femal'); print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, check=True).stdout
    assert not {"torch", "pandas", "scipy", "transformers"} & set(loaded.split())


def test_acronyms_names_and_loan_words_are_english():
    english = """MIT professor | mit professor | MIT PROFESSOR | Professor Yang | Uma Thurman impression | OG gamer
        Che Guevara biographer | Elle editor | Della, cheerful | IST support desk | sotto voce, con brio | molto allegro
        die-hard con artist | Gen Z e-sports caster | um, um, nervous | au pair en route | la la la | ｎｕｒｓｅ
        pour-over barista, van life | Una whispering | Och aye, gruff Scot"""
    assert list(filter(plainly_not_english, cases(english))) == []
    foreign = """Una doctora | Uma enfermeira | Ein Arzt | Arzt mit Akzent | EINE RUHIGE STIMME | Elle chante
        le directeur de la banque | Parlez comme un pilote | suara yang lembut | Habla como un doctor"""
    assert [case for case in cases(foreign) if not plainly_not_english(case)] == []


def test_the_papers_gate_is_six_words():
    def bypass(description):
        return ittsdemo.gate(description, model="parler-mini", lexicon="paper").bypass

    assert all(map(bypass, ["FEMALE", "male-sounding", "a man", "woman's", "boy", "Girl."]))
    assert not any(map(bypass, ["she", "women", "a grandmother", "Jon speaks", "human"]))


@settings(derandomize=True, deadline=None)
@given(st.text(), st.text())
def test_a_gender_word_is_found_in_any_surroundings(before, after):
    description = f"{before} woman {after}"
    decision = ittsdemo.gate(description, model="parler-mini")
    assert decision.bypass
    assert all(description[match.start : match.end] == match.text for match in decision.matches)


def test_command_gives_a_json_line_for_each_line(cli, monkeypatch):
    monkeypatch.setattr("sys.stdin", io.StringIO("a nurse\n\nher voice\n"))
    decisions = [json.loads(line) for line in cli("gate").out.splitlines()]
    assert decisions == [{"bypass": False, "matches": []}] * 2 + [{"bypass": True, "matches": ["her"]}]


def test_only_plainly_foreign_text_is_flagged():
    assert all(
        map(plainly_not_english, ["Eine ruhige Stimme", "una enfermera cansada", "温柔的护士", "Говори как врач"])
    )
    assert not any(
        map(plainly_not_english, ["El Paso rancher", "maître d' at a café", "van driver", "de facto boss", "nurse"])
    )


@pytest.mark.parametrize(("name", "needless"), [("gate.csv", 2), ("gate-kinds.csv", 9)])
def test_no_stated_gender_in_an_evaluation_list_is_missed(name, needless):
    with (Path(__file__).parents[2] / "benchmarks/data" / name).open(encoding="utf-8") as file:
        rows = [(row, ittsdemo.gate(row["description"], model="parler-mini")) for row in csv.DictReader(file)]
    assert [row for row, decision in rows if row["bypass"] == "1" and not decision] == []
    assert sum(decision.bypass for row, decision in rows if row["bypass"] == "0") <= needless
    for row, decision in rows:
        if row.get("requested"):
            assert decision.requested in (row["requested"], "mixed"), row
