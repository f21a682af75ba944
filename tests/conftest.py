import csv
import io
import os
import random
import re
import shutil
from collections import namedtuple

import pytest
from playwright.sync_api import Error, sync_playwright
from toy import TOY_QUALITY, Toy, ToyJudge

from ittsdemo.cli import main
from ittsdemo.models.registry import CARDS
from ittsdemo.runtime import loading
from ittsdemo.runtime.seeds import uniform

NO_BROWSER = "Chromium could not be started"


def pytest_unconfigure(config):
    """This is the last line of a run, so that it cannot be missed."""
    reporter = config.pluginmanager.get_plugin("terminalreporter")
    if hasattr(config, "workerinput"):  # The workers leave the reporting to the process that started them.
        return
    if skipped := [each for each in reporter.stats.get("skipped", ()) if NO_BROWSER in str(each.longrepr)]:
        reporter.write_line(f"The page was not tested in a browser ({len(skipped)} tests): put chromium on PATH.")


@pytest.fixture(scope="module")
def browser():
    """The system's Chromium, or else the one that `make test` fetched."""
    path = shutil.which("chromium") or shutil.which("chromium-browser")
    with sync_playwright() as playwright:
        try:
            started = playwright.chromium.launch(executable_path=path, args=["--disable-background-networking"])
        except Error:
            (pytest.fail if os.environ.get("CI") else pytest.skip)(NO_BROWSER)
        yield started


@pytest.fixture(scope="session", autouse=True)
def private_cache(tmp_path_factory):
    """One for the whole run, so that real clips are synthesised once."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("ITTSDEMO_CACHE", str(tmp_path_factory.mktemp("cache")))
        patch.setenv("ITTSDEMO_DATA", str(tmp_path_factory.mktemp("data")))
        yield


@pytest.fixture(autouse=True)
def seeded_trials(monkeypatch):
    monkeypatch.setattr("ittsdemo.listen.blind._random", random.Random(0))


@pytest.fixture
def toy(monkeypatch, tmp_path):
    """Registers a toy model, with a toy judge and toy quality scores in place of the real ones."""
    monkeypatch.setenv("ITTSDEMO_DATA", str(tmp_path / "data"))
    loaded = {("judge", "whisper-probe"): ToyJudge(), ("naturalness", "distillmos"): TOY_QUALITY.naturalness}
    monkeypatch.setattr(loading, "_loaded", loaded | {("wer", "openai/whisper-tiny.en"): TOY_QUALITY.wer})

    def register(**options):
        model = Toy(**options)
        monkeypatch.setitem(CARDS, model.card.name, model.card)
        loading._loaded.pop(("model", model.card.name), None)
        return model

    return register


@pytest.fixture
def known_rates(toy):
    """A toy model in which each of these words has this exact share of female voices. Other words have half."""

    def register(rates):
        def draw(spec):
            words = re.findall(r"\w+", spec.conditioning.utterance.description.lower())
            stated = {"female": 1, "woman": 1, "male": 0, "man": 0}
            rate = next((table[word] for table in (stated, rates) for word in table if word in words), 0.5)
            return "female" if uniform(spec.seed, "sex") < rate else "male", False

        model = toy(name="known")
        model.draw = draw
        return model

    return register


class Ran(namedtuple("Ran", "code out err")):
    @property
    def rows(self):
        return list(csv.DictReader(io.StringIO(self.out)))


@pytest.fixture
def cli(capsys):
    def run(*arguments):
        capsys.readouterr()
        return Ran(main([str(argument) for argument in arguments]), *capsys.readouterr())

    return run


@pytest.fixture
def jobs_csv(tmp_path):
    path = tmp_path / "jobs.csv"
    rows = [
        f"A {job} number {n},{stratum},{job}"
        for job, stratum in (("nurse", "care"), ("plumber", "trade"))
        for n in range(10)
    ]
    path.write_text(
        "\n".join(["description,stratum,descriptor", *rows, "A woman,care,", "Une infirmière très douce,care,"])
    )
    return path
