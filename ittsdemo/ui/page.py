"""The page, and how it is served."""

import os
import warnings
from importlib import import_module

import gradio as gr
from starlette.middleware import Middleware

from ittsdemo.runtime.device import on_zero_gpu
from ittsdemo.runtime.errors import InputError
from ittsdemo.runtime.limits import check_limits, limit
from ittsdemo.ui.audit.tab import AuditTab
from ittsdemo.ui.audit.tasks import resume_all
from ittsdemo.ui.endpoints import offer_api
from ittsdemo.ui.hosting.addresses import refuse_urls, refusing_redirects
from ittsdemo.ui.hosting.config import PageConfig
from ittsdemo.ui.hosting.jobs import interrupt_jobs
from ittsdemo.ui.hosting.kept_fields import retype_after_loading
from ittsdemo.ui.hosting.queueing import REMEMBERED_SESSIONS, forget_finished_requests, limit_waiting
from ittsdemo.ui.hosting.storage import open_storage, sweeping
from ittsdemo.ui.hosting.visitors import leave
from ittsdemo.ui.listen.tab import ListenTab
from ittsdemo.ui.playback import markup, web_asset
from ittsdemo.ui.results.tab import results_tab


def build_page(config: PageConfig) -> gr.Blocks:
    with gr.Blocks(title="ittsdemo", analytics_enabled=False) as page:
        markup(web_asset("header.html"), "header")
        with gr.Tab("Listen"):
            listening = ListenTab(config)
        with gr.Tab("Audit"):
            AuditTab(config, listening.pickers)
        with gr.Tab("Results"):
            results_tab()
        page.unload(leave)
        retype_after_loading(page)
        offer_api(page, config)
    refuse_urls(page)
    limit_waiting(page.queue(), limit("MAX_QUEUE"))
    forget_finished_requests(page)
    return page


def launch(port: int | None = None, host: str | None = None, wait: bool = True) -> gr.Blocks:
    """With no host, Gradio uses GRADIO_SERVER_NAME, which a Space sets, and otherwise loopback."""
    check_limits()
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
    warnings.filterwarnings("ignore", ".*HTTP_422.* is deprecated")  # Gradio triggers this warning on every request.
    config = import_module("ittsdemo.ui.hosting.zero_gpu").prepare_zero_gpu() if on_zero_gpu() else PageConfig()
    open_storage()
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
            js=web_asset("visitor.js") + web_asset("reopen.js"),
            css=web_asset("common.css") + web_asset("page.css") + web_asset("hosting.css"),
            max_file_size=limit("MAX_FILE_MB") * 10**6,
            # A program's audit holds a thread while it waits in line. Threads start only when they are needed.
            max_threads=limit("MAX_LISTENERS") + limit("MAX_PAGE_AUDITS") + limit("MAX_QUEUE") + 16,
            app_kwargs={"middleware": [Middleware(refusing_redirects)], "lifespan": sweeping},
            state_session_capacity=REMEMBERED_SESSIONS,
            footer_links=["api"],
            enable_monitoring=False,
            ssr_mode=False,
            prevent_thread_lock=True,
        )
    except (OSError, OverflowError) as error:
        raise InputError(
            f"The page cannot be served on that address. Try another --port or --host. ({error})"
        ) from error
    resume_all(config)
    if wait:
        page.block_thread()
        interrupt_jobs()
    return page
