import json

import pytest
from toy import ToyJudge

import ittsdemo
from ittsdemo.calibrate.resolve import calibration_for
from ittsdemo.listen import blind
from ittsdemo.listen.blind import BlindTest, unequal_pair
from ittsdemo.models.protocol import SeededModel
from ittsdemo.prompts.benchmark import transcripts
from ittsdemo.render.renderer import Renderer
from ittsdemo.runtime.errors import InputError
from ittsdemo.steering.gate import Gate
from ittsdemo.steering.gate.language import plainly_not_english
from ittsdemo.steering.settings import make_setting
from ittsdemo.ui.listen.examples import examples


def dealer(model, alpha):
    renderer, setting = Renderer(model, ToyJudge()), make_setting("global", calibration_for(model), alpha)
    return lambda text: unequal_pair(renderer, Gate(), setting, text)


def test_a_weak_global_alpha_always_has_a_trial_and_speaks_only_that(toy):
    """It changes one clip in twenty, so the chance that a press finds none is below 1e-20."""
    deal, blind_test = dealer(model := toy(), -0.3), BlindTest()
    pairs = [deal(blind_test.new_sentence()) for _ in range(21)]
    assert len({side.key for pair in pairs for side in pair.sides.values()}) == 42 >= model.spoken
    assert len({pair.gated.prompt.description for pair in pairs}) > 10


def test_sides_that_are_the_same_audio_are_never_dealt(toy):
    with pytest.raises(InputError, match="changed none"):
        dealer(toy(), 0)("Hi.")
    model = toy(bias=50)
    model.identify = SeededModel().identify  # As with Parler, the model cannot tell until it has spoken.
    with pytest.raises(InputError, match="changed none"):
        dealer(model, 0.1)("Hi.")


def test_no_sentence_is_dealt_twice_or_after_it_was_heard_with_labels():
    sentences, blind_test = set(blind._sentences().values()), BlindTest()
    assert not sentences & {*transcripts(), *(state["text"] for state in examples())}
    assert not any(map(plainly_not_english, sentences))
    blind_test.hear("the parcel arrived TODAY")
    dealt = [blind_test.new_sentence() for _ in range(len(sentences) - 1)]
    assert sentences - set(dealt) == {"The parcel arrived today."}
    with pytest.raises(InputError, match="heard all 1,728"):
        blind_test.new_sentence()


def test_votes_are_stored_as_json_and_counted_once_by_setting(toy):
    toy()
    blind_test, steered_sides = BlindTest(), set()
    for number in range(40):
        how = {"alpha": 50} if number < 30 else {"setting": "rewrite"}
        trial = blind_test.deal("toy", pair := ittsdemo.speak("A nurse", f"Take {number}.", model="toy", **how))
        if number == 0:
            blind_test.hear("Take 0")
        blind_test = BlindTest.of(**json.loads(json.dumps(vars(blind_test))))
        steered, original = "AB" if trial.sides[0] is pair.steered else "BA"
        steered_sides.add(steered)
        blind_test.cast(trial.id, steered if number < 30 else original)
        with pytest.raises(InputError, match="already has its vote"):
            blind_test.cast(trial.id, "A")
    tally = blind_test.tally()
    assert (steered_sides, blind_test.votes[0].left_out) == ({"A", "B"}, "repeated")
    assert (tally["counted"], tally["steered_preferred"]) == (39, 29)
    apart = [(each["setting"], each["steered_preferred"], each["binomial_p"]) for each in tally["by_setting"]]
    assert apart == [("global", 29, pytest.approx(2 / 2**29)), ("rewrite", 0, pytest.approx(2 / 2**10))]
