"""The page, and how it is served."""

import os
import secrets
import warnings
from importlib import import_module
from typing import Any

import gradio as gr

from ittsdemo.api.gating import gate
from ittsdemo.runtime.device import on_zero_gpu
from ittsdemo.runtime.errors import InputError
from ittsdemo.runtime.limits import MAX_DESCRIPTION_CHARS, limit
from ittsdemo.ui.audit.tab import AuditTab
from ittsdemo.ui.hosting.config import PageConfig, refuse_urls
from ittsdemo.ui.hosting.retention import REMEMBERED_SESSIONS, forget_finished_requests
from ittsdemo.ui.hosting.visitors import leave
from ittsdemo.ui.listen.tab import ListenTab
from ittsdemo.ui.playback import markup, web_asset
from ittsdemo.ui.results.tab import results_tab

# Uploads and downloads are swept this often, and deleted at this age, in seconds.
_TEMPORARY_FILES = (600, 6 * 3600)


def build_page(config: PageConfig) -> gr.Blocks:
    with gr.Blocks(title="ittsdemo", analytics_enabled=False, delete_cache=_TEMPORARY_FILES) as page:
        markup(web_asset("header.html"), "header")
        # A token that names this browser's runs. Inside a tab it would be read too late, and a fixed
        # secret lets it outlive a restart of the server.
        owner = gr.BrowserState("", storage_key="ittsdemo-owner", secret="ittsdemo")
        page.load(lambda token: token or secrets.token_hex(16), owner, owner, api_visibility="private")
        with gr.Tab("Listen"):
            listening = ListenTab(config)
        with gr.Tab("Audit"):
            AuditTab(config, owner, listening.pickers)
        with gr.Tab("Results"):
            results_tab()
        page.unload(leave)

        def decide(description: str, model: str = next(iter(config.models))) -> dict[str, Any]:
            """Whether a description states a gender, and the words that do."""
            if len(description) > MAX_DESCRIPTION_CHARS or model not in config.models:
                raise gr.Error("The description is too long, or the model is not offered.", print_exception=False)
            return gate(description, model=config.card(model).name).as_json()

        gr.api(decide, api_name="gate", concurrency_limit=None)
    refuse_urls(page)
    forget_finished_requests(page.queue(max_size=limit("MAX_QUEUE")))
    return page


def launch(port: int | None = None, host: str | None = None, wait: bool = True) -> gr.Blocks:
    """With no host, Gradio uses GRADIO_SERVER_NAME, which a Space sets, and otherwise loopback."""
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
    warnings.filterwarnings("ignore", ".*HTTP_422.* is deprecated")  # Gradio triggers this warning on every request.
    config = import_module("ittsdemo.ui.hosting.zero_gpu").prepare_zero_gpu() if on_zero_gpu() else PageConfig()
    page = build_page(config)
    # System fonts are used, because every visitor would fetch Gradio's usual ones from a third party.
    fonts = [gr.themes.Font(name) for name in ("system-ui", "sans-serif")]
    theme = gr.themes.Default(
        primary_hue="blue", neutral_hue="slate", font=fonts, font_mono=[gr.themes.Font("monospace")]
    )
    try:
        page.launch(
            server_name=host,
            server_port=port,
            theme=theme,
            js=web_asset("visitor.js"),
            css=web_asset("common.css") + web_asset("page.css"),
            max_file_size=limit("MAX_FILE_MB") * 10**6,
            max_threads=limit("MAX_LISTENERS") + limit("MAX_PAGE_AUDITS") + 16,
            state_session_capacity=REMEMBERED_SESSIONS,
            footer_links=["api"],
            enable_monitoring=False,
            ssr_mode=False,
            prevent_thread_lock=not wait,
        )
    except (OSError, OverflowError) as error:
        raise InputError(
            f"The page cannot be served on that address. Try another --port or --host. ({error})"
        ) from error
    return page
