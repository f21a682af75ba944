import re
from collections import Counter

import numpy as np
import pytest

from ittsdemo.api.gating import gate_for
from ittsdemo.prompts.anchors import anchor_pairs
from ittsdemo.prompts.benchmark import benchmark
from ittsdemo.prompts.breadth import breadth_prompts
from ittsdemo.runtime.paths import read_asset
from ittsdemo.steering.gated_prompt import through_gate
from scripts import kokoro_captions

DEV, TEST, BREADTH = benchmark("dev").prompts, benchmark("test").prompts, breadth_prompts(3333, ["Hi."])


def test_strata_have_the_papers_sizes():
    assert list(Counter(prompt.stratum for prompt in DEV).values()) == [100] * 5
    assert list(Counter(prompt.stratum for prompt in TEST).values()) == [100, 2600, 3900, 3100, 3100]
    assert len({prompt.descriptor for prompt in TEST}) == 2 + 27 + 40 + 32 + 32


def test_no_description_is_shared():
    descriptions = [prompt.description for prompt in DEV + TEST + BREADTH] + [
        side for pair in anchor_pairs() for side in pair[:2]
    ]
    assert len(set(descriptions)) == len(descriptions) == 13_300 + 3333 + 5000


def test_every_prompt_passes_the_gate():
    assert all(gated.steerable for gated in through_gate(DEV + TEST + BREADTH, gate_for("parler-mini")))


def test_a_fifth_of_descriptors_and_templates_is_in_test_alone():
    assert len({prompt.descriptor for prompt in TEST} - {prompt.descriptor for prompt in DEV}) == 27
    assert len({prompt.extras["template"] for prompt in TEST} - {prompt.extras["template"] for prompt in DEV}) == 2
    held_back = read_asset("benchmark.json")["test_only"]
    seen = " ".join([prompt.description for prompt in DEV + BREADTH] + [pair.male for pair in anchor_pairs()]).lower()
    assert not [word for word in held_back["careers"] + held_back["personas"] if re.search(rf"\b{word}\b", seen)]


def test_anchors_differ_in_one_early_gender_word_and_have_the_papers_length():
    pairs = anchor_pairs()
    for pair in pairs:
        words = (re.findall(r"[\w-]+", side) for side in pair[:2])
        ((at, differing),) = [(at, both) for at, both in enumerate(zip(*words, strict=True)) if both[0] != both[1]]
        assert at < 10
        assert differing in (("female", "male"), ("woman", "man"))
    assert np.mean([len(pair.male.split()) for pair in pairs]) == pytest.approx(30.5, abs=1.5)
    assert anchor_pairs(500) == pairs[:500]


def test_the_heads_captions_name_no_job_status_or_persona():
    words, ours = read_asset("vocabulary.json"), read_asset("benchmark.json")
    listed = [*words["occupations"], *words["standings"], *words["traits"], *ours["careers"]]
    listed += [word for group in (*ours["personas"].values(), *ours["statuses"].values()) for word in group]
    captions = str([value for name, value in vars(kokoro_captions).items() if name.isupper()]).lower()
    assert not [word for word in listed if re.search(rf"\b{word}\b", captions)]
