"""Regenerate the README's animation, by dragging α through the page's opening example."""

import io
from pathlib import Path

from PIL import Image

from benchmarks.browser import browser_at
from benchmarks.harness import nothing_cached, served

ANIMATION = Path(__file__).parents[1] / "docs" / "row.gif"
_COLOURS = 48
_STEP_MS, _FLIP_MS, _REST_MS = 50, 330, 1800
_ALONE = ".player > .row { border: 0 !important; padding: 0.8rem !important; }"


def filmed(address: str) -> list[tuple[Image.Image, int]]:
    """Each frame with its milliseconds. It rests on the untouched model, on all male, and on the setting."""
    screen = {"viewport": {"width": 1280, "height": 1000}, "reduced_motion": "reduce"}
    with browser_at(address, **screen) as page:
        page.add_style_tag(content=_ALONE)
        row, slider = page.locator("[data-part=row]"), page.locator("[data-part=slider]")
        share = page.locator("[data-line=steered] strong")

        def frame() -> Image.Image:
            return Image.open(io.BytesIO(row.screenshot())).convert("RGB")

        setting = frame()
        slider.evaluate("slider => { slider.value = 0; slider.dispatchEvent(new Event('input')); }")
        frames, last = [(frame(), _REST_MS)], share.inner_text()
        while not last.startswith("0 ") and slider.input_value() != slider.get_attribute("max"):
            slider.dispatch_event("keydown", {"key": "ArrowRight"})
            frames.append((frame(), _STEP_MS if share.inner_text() == last else _FLIP_MS))
            last = share.inner_text()
        return [*frames[:-1], (frames[-1][0], _REST_MS), (setting, 2 * _REST_MS)]


if __name__ == "__main__":
    with nothing_cached(), served() as server:
        images, durations = zip(*filmed(server.address), strict=True)
    # With one palette and no dithering, a frame holds only what has changed.
    palette = images[-1].quantize(_COLOURS, Image.Quantize.FASTOCTREE)
    first, *rest = (image.quantize(palette=palette, dither=Image.Dither.NONE) for image in images)
    first.save(ANIMATION, save_all=True, append_images=rest, duration=durations, loop=0, optimize=True)
