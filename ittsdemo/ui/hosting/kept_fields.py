"""Fields that hold after a reload what they held before it, uploads included."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import gradio as gr
from gradio.context import get_blocks_context
from gradio.events import Dependency, EventListenerMethod

from ittsdemo.ui.hosting.visitors import visitor_of

# These skip the queue, so they are answered however busy the server is.
AT_ONCE: dict[str, Any] = {"queue": False, "show_progress": "hidden", "show_progress_on": [], "concurrency_limit": None}
_LARGEST_NUMBER = 2**63  # Gradio cannot send a larger one.


def uploads_in(fields: Mapping[str, Any], values: Mapping[str, Any]) -> list[str]:
    return [path for key, field in fields.items() if isinstance(field, gr.File) for path in _each(values[key])]


def _each(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [] if value is None else [value]


def _still_fits(field: Any, value: Any) -> bool:
    """The server may have been started again with other models."""
    if isinstance(field, gr.File):
        return all(Path(path).is_file() for path in _each(value))
    if hasattr(field, "choices") and not getattr(field, "allow_custom_value", False):
        return all(each in dict(field.choices).values() for each in _each(value))
    return not isinstance(value, int | float) or abs(value) < _LARGEST_NUMBER


def keep_fields(name: str, fields: Mapping[str, Any]) -> Dependency:
    """Call it once the fields' other events are wired. It gives the event that restores them."""
    components, blocks = list(fields.values()), get_blocks_context()
    assert blocks
    events = list(blocks.fns.values())
    # Until its fields are restored, a page holds the defaults, which must not be saved over what is kept.
    restored = gr.Checkbox(False, visible=False)

    def kept_values(request: gr.Request) -> dict[Any, Any]:
        kept = visitor_of(request).kept(name, {})
        return {field: kept[key] for key, field in fields.items() if key in kept and _still_fits(field, kept[key])}

    def restore(request: gr.Request) -> dict[Any, Any]:
        values = kept_values(request)
        changed = {field: value for field, value in values.items() if value != field.value}
        by_id = {field._id: value for field, value in values.items()}
        return changed | dict.fromkeys(as_restored, by_id) | {restored: True}

    def save(request: gr.Request, ready: bool, *held: Any) -> None:
        if ready:
            values = dict(zip(fields, held, strict=True))
            visitor_of(request).keep(name, values, uploads_in(fields, values))

    as_restored = []
    for event in events:
        causes = [field for field in components if (field._id, "change") in event.targets]
        effects = [field for field in components if field in event.outputs]
        if causes and effects and set(causes).isdisjoint(effects):
            as_restored.append(state := gr.State({}))
            _after(event._id, _undoing(causes, effects), [state, *causes], [state, *effects])
    changes = [field.change for field in components]
    gr.on(changes, save, [restored, *components], trigger_mode="always_last", **AT_ONCE)
    return blocks.root_block.load(restore, None, [*components, *as_restored, restored], **AT_ONCE)


def _undoing(causes: list[Any], effects: list[Any]) -> Callable[..., list[Any]]:
    """A field may follow another, as the settings follow the model. Restoring that other must not reset it."""

    def undo(restored: dict[int, Any], *held: Any) -> list[Any]:
        if not restored or [restored.get(field._id) for field in causes] != list(held):
            return [{}, *[gr.skip()] * len(effects)]
        return [restored, *(restored.get(field._id, gr.skip()) for field in effects)]

    return undo


def retype_after_loading(page: gr.Blocks) -> None:
    """Gradio reloads the page when a lost connection returns. reopen.js then puts back what was typed meanwhile."""
    loading: set[int | None] = set()
    for event in list(page.fns.values()):
        if any(trigger == "load" for _, trigger in event.targets) or event.trigger_after in loading:
            loading.add(event._id)
            _after(event._id, None, js="() => void dispatchEvent(new Event('itts:loaded'))")


def _after(event: int, function: Callable[..., Any] | None, inputs: Any = None, outputs: Any = None, **js: Any) -> None:
    """Like `then`, for an event that another file wired."""
    blocks = get_blocks_context()
    assert blocks
    then = [EventListenerMethod(None, "then")]
    options: Any = AT_ONCE | js | {"trigger_after": event, "trigger_mode": "multiple"}
    blocks.set_event_trigger(then, function, inputs, outputs, **options)
