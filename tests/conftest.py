import csv
import io
from collections import namedtuple

import pytest
from toy import TOY_QUALITY, Toy, ToyJudge

from ittsdemo.cli import main
from ittsdemo.models.registry import CARDS
from ittsdemo.runtime import loading


@pytest.fixture(scope="session", autouse=True)
def private_cache(tmp_path_factory):
    """One for the whole run, so that real clips are synthesised once."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("ITTSDEMO_CACHE", str(tmp_path_factory.mktemp("cache")))
        patch.setenv("ITTSDEMO_DATA", str(tmp_path_factory.mktemp("data")))
        yield


@pytest.fixture
def toy(monkeypatch, tmp_path):
    """Registers a toy model, with a toy judge and toy quality scores in place of the real ones."""
    monkeypatch.setenv("ITTSDEMO_DATA", str(tmp_path / "data"))
    loaded = {"the judge whisper-probe": ToyJudge(), "Distill-MOS": TOY_QUALITY.naturalness}
    monkeypatch.setattr(loading, "_loaded", loaded | {"openai/whisper-tiny.en": TOY_QUALITY.wer})

    def register(**options):
        model = Toy(**options)
        monkeypatch.setitem(CARDS, model.card.name, model.card)
        loading._loaded.pop(f"the model {model.card.name}", None)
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
