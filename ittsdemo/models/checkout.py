"""A model whose code and weights are in the user's own checkout of its repository."""

import os
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path

from ittsdemo.runtime.errors import LoadError


@dataclass(frozen=True)
class Checkout:
    model: str  # Also the name of its extra.
    files: tuple[str, ...]
    modules: tuple[str, ...]

    @property
    def variable(self) -> str:
        return f"ITTSDEMO_{self.model.upper()}"

    def _missing(self) -> str:
        if not (folder := os.environ.get(self.variable)):
            return f"set {self.variable} to your checkout of its repository"
        if absent := [name for name in self.files if not Path(folder, name).expanduser().exists()]:
            return f"{absent[0]} is missing from the folder that {self.variable} names"
        if absent := [name for name in self.modules if not find_spec(name)]:
            return f'the package {absent[0]} is missing, so run pip install ".[{self.model}]"'
        return ""

    def is_set_up(self) -> bool:
        return not self._missing()

    def folder(self) -> Path:
        if missing := self._missing():
            raise LoadError(f"{self.model} is not set up: {missing}. docs/models.md has the steps.")
        return Path(os.environ[self.variable]).expanduser().resolve()
