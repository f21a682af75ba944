"""Two changes to Gradio's queue: whom it turns away when it is full, and how long it remembers a request."""

from typing import Any

import gradio as gr

# Gradio also keeps the last value of every component, audio included, for this many of the latest visitors.
# The page needs none of it: a visitor's own state is in visitors.py.
REMEMBERED_SESSIONS = 50
_UNFINISHED = ("queued", "processing")


def limit_waiting(page: gr.Blocks, most: int) -> None:
    """Only an event with a limit of its own ever waits, so a full queue refuses no other, such as Stop."""
    queue: Any = page._queue
    push = queue.push

    async def push_if_room(body: Any, **options: Any) -> Any:
        event = page.fns.get(body.fn_index)
        # `push` reads this before it first gives way to another request.
        queue.max_size = None if event and event.concurrency_limit is None else most
        return await push(body=body, **options)

    queue.push = push_if_room


def forget_finished_requests(page: gr.Blocks) -> None:
    """Gradio 6.17 keeps each for ever, and goes over them all after every new one."""
    queue: Any = page._queue
    process = queue.process_events

    # This runs on the event loop, like everything else that changes these tables.
    async def process_and_forget(*arguments: Any) -> None:
        try:
            await process(*arguments)
        finally:
            _forget(page, queue)

    queue.process_events = process_and_forget
    queue.compute_analytics_summary = lambda events: None  # Only the monitoring page uses this, and it is switched off.


def _forget(page: gr.Blocks, queue: Any) -> None:
    busy = set()
    for event_id, event in list(queue.event_analytics.items()):
        session = event["session_hash"]
        undelivered = session in queue.pending_messages_per_session and event_id in queue.pending_event_ids_session.get(
            session, ()
        )
        if undelivered or (event["status"] in _UNFINISHED and event_id in queue.event_ids_to_events):
            busy.add(session)
        else:
            del queue.event_analytics[event_id]
            queue.event_ids_to_events.pop(event_id, None)
            queue.pending_event_ids_session.get(session, set()).discard(event_id)
    queue._asyncio_tasks[:] = [task for task in queue._asyncio_tasks if not task.done()]
    # A stream that failed, or whose visitor left, leaves its last message here.
    for session in page.pending_diff_streams.keys() - busy:
        del page.pending_diff_streams[session]
    queue.server_app.iterators_to_reset.intersection_update(queue.event_analytics)
    # These two tables have an entry for every session, long after Gradio has dropped the rest of it.
    sessions = page.state_holder
    for table, remembered in (
        (queue.pending_event_ids_session, queue.pending_messages_per_session),
        (sessions.time_last_used, sessions.session_data),
    ):
        for session in table.keys() - remembered.keys() - busy:
            del table[session]
