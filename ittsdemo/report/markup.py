"""HTML from the templates in assets/. Every value is escaped unless a template says otherwise."""

from functools import cache
from typing import Any

import jinja2

from ittsdemo.report.wording import count_of
from ittsdemo.runtime.paths import ASSETS
from ittsdemo.scoring.judge import UNCERTAIN


def _number(value: Any, form: str = ".1f") -> str:
    return "–" if value is None or isinstance(value, jinja2.Undefined) else format(value, form).replace("-", "−")


@cache
def _templates() -> jinja2.Environment:
    loader = jinja2.FileSystemLoader(ASSETS / "web")
    environment = jinja2.Environment(
        loader=loader, autoescape=jinja2.select_autoescape(), trim_blocks=True, lstrip_blocks=True
    )
    environment.filters |= {"num": _number, "of": count_of}
    environment.globals["UNCERTAIN"] = UNCERTAIN
    return environment


def render(template: str, **values: Any) -> str:
    return _templates().get_template(template).render(**values)
