"""Speaking a whole list with the fix."""

import threading
from pathlib import Path

from ittsdemo.api.choosing import settings_for
from ittsdemo.api.gating import GivenWords, gate_for, words_in_use
from ittsdemo.api.keywords import checked
from ittsdemo.api.reading import Columns, Prompts, Templates, read_prompts
from ittsdemo.calibrate.resolve import Chosen, expected_calibration
from ittsdemo.models.registry import ModelChoice, load_model, model_card
from ittsdemo.prompts.lines import as_script
from ittsdemo.render.synthesis.folder import ClipFolder
from ittsdemo.render.synthesis.run import Synthesis, refused_rows, speak_list
from ittsdemo.runtime.progress import OnProgress, watched
from ittsdemo.steering.gated_prompt import through_gate
from ittsdemo.steering.settings import RECOMMENDED, Alpha, check_request


@checked
def synthesize(
    prompts: Prompts,
    out: str | Path,
    *,
    columns: Columns = None,
    template: Templates = None,
    sheet: str | None = None,
    header_row: int | None = None,
    text: str | None = None,
    model: ModelChoice = None,
    setting: str | None = None,
    alpha: Alpha | None = None,
    seed: int = 0,
    calibration: Chosen = None,
    lexicon: str = "full",
    gate_words: GivenWords = None,
    progress: OnProgress | None = None,
    stop: threading.Event | None = None,
) -> Synthesis:
    """Write a WAV for each row into the folder `out`, with a metadata.csv. A second call makes only what is missing.

    `prompts` is whatever `read_prompts` takes, and columns headed speaker and steer take those roles. With no
    `setting`, it is the one that the calibration recommends, or `global` if an α is given. Rows that cannot be
    spoken do not stop the others: see `unspoken` in the result.
    """
    listed, card = (
        as_script(read_prompts(prompts, columns, template, sheet, header_row, text), columns or ()),
        model_card(model),
    )
    name = setting or (RECOMMENDED if alpha is None else "global")
    check_request([name], alpha, card.streams)
    words = words_in_use(gate_words, expected_calibration(card, calibration))
    gated = through_gate(listed.prompts, gate_for(card, lexicon, words))
    folder, refused = ClipFolder(Path(out)), refused_rows(listed, card)
    with watched(progress, stop) as watch:
        loaded = load_model(card, watch)
        (chosen,), _ = settings_for(loaded, [name], calibration, alpha, None, watch)
        return speak_list(folder, listed, gated, refused, loaded, chosen, seed, watch)
