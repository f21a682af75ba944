"""The command and versions that made a file."""

import platform
from importlib.metadata import version

from ittsdemo.runtime.version import __version__

_LIBRARIES = ("torch", "transformers", "onnxruntime", "kokoro-onnx", "numpy", "scipy", "scikit-learn")


def versions() -> dict[str, str]:
    return {"ittsdemo": __version__, "python": platform.python_version()} | {name: version(name) for name in _LIBRARIES}


def made_by(command: str) -> dict[str, str]:
    return {"command": command} | versions()
