"""The page under the real `spaces` package, with a stub scheduler on loopback and no GPU.

`spaces` patches torch for good, so test_zero_gpu.py runs this in a process of its own, and reads what it prints.
"""

import json
import os
import random
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, HTTPServer
from socketserver import ThreadingMixIn
from urllib.parse import parse_qsl, urlsplit

PATIENCE = 60  # Seconds. Only a failing test waits this long.
REQUESTS = ("speak", "row", "trial", "reopen")


class Scheduler(ThreadingMixIn, HTTPServer):
    daemon_threads = True

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.startups, self.leases, self.quota, self.before_granting = 0, [], 120, lambda: None
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def leases_of(self, work):
        self.leases = []
        work()
        return list(self.leases)


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        scheduler, address, status, reply = self.server, urlsplit(self.path), 200, {}
        scheduler.startups += address.path == "/startup-report"
        if address.path == "/schedule":
            query = dict(parse_qsl(address.query))
            if int(query["durationSeconds"]) > scheduler.quota:
                status, reply = 429, {"left": scheduler.quota, "wait": 3600}
            else:
                scheduler.leases.append({"seconds": int(query["durationSeconds"]), "visitor": query.get("token")})
                scheduler.before_granting()
                # A GPU that is not idle gets a new worker, so every lease forks.
                reply = {"idle": False, "nvidiaIndex": 0, "nvidiaUUID": "stub", "allowToken": "stub"}
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        self.wfile.write(json.dumps(reply).encode())

    def log_message(self, *arguments):
        pass


def register_toy(name, encodes_on_cpu):
    from toy import Toy

    from ittsdemo.models.protocol import SeededModel
    from ittsdemo.models.registry import CARDS
    from ittsdemo.runtime.errors import InputError
    from ittsdemo.runtime.progress import NEVER

    parent = os.getpid()

    class OnGpu(Toy):
        batch_size, concurrency = 256, 1
        identify = SeededModel.identify  # Each seed and α is a clip of its own, as with Parler.

        def encode(self, utterances, stop=NEVER):
            assert (os.getpid() == parent) == encodes_on_cpu
            if "unreadable" in utterances[0].description:
                raise InputError("That description is past the model's limit.")
            return super().encode(utterances)

        def speak(self, specs, stop=NEVER):
            assert os.getpid() != parent
            stop.pause_and_check()  # As Parler does at every step.
            return super().speak(specs)

    model = OnGpu(name)
    model.encodes_on_cpu = encodes_on_cpu
    model.card = CARDS[name] = replace(model.card, uses_gpu=True, paper_alpha={"style": 3.0})


def serve(models):
    from ittsdemo.ui.page import launch

    os.environ["ITTSDEMO_MODELS"] = models
    return launch(host="127.0.0.1", wait=False)


def kokoro_only(scheduler):
    serve("kokoro-prompted")
    return {"startups": scheduler.startups}


def toys(scheduler):
    import httpx
    from toy import ToyJudge

    from ittsdemo.calibrate import anchor_states
    from ittsdemo.listen import blind
    from ittsdemo.prompts.anchors import anchor_pairs
    from ittsdemo.runtime import loading

    # Now and then the toy speaks a pair alike, and a trial then takes a second lease.
    blind._random = random.Random(0)
    anchor_states.anchor_pairs = lambda count: anchor_pairs(min(count, 50))
    register_toy("toy", encodes_on_cpu=True)
    register_toy("gpu-encoder", encodes_on_cpu=False)
    loading._loaded["judge", "whisper-probe"] = ToyJudge()
    page = serve("toy,gpu-encoder")

    import spaces.zero

    # Only what needs a real GPU is replaced. The present one multiplies each duration by 1.5.
    spaces.zero.torch.init = spaces.zero.torch.move = lambda *arguments, **options: None
    spaces.zero.config.get_config()["duration_factor"] = 1.5

    def visit(press, text, model="toy", description="A nurse"):
        """Presses as the browser does, and gives every message that came back."""
        form = {"description": description, "text": text, "model": model, "setting": "global", "seed": 0}
        form |= {"alpha": "", "calibration": "default", "judge": "whisper-probe"}
        event = next(event for event in page.fns.values() if event.api_name == f"page_{press}")
        values = [*form.values()] if press != "reopen" else [model]
        session = {"session_hash": f"{press} {text} {description}"}
        body = session | {"fn_index": event._id, "data": values[: len(event.inputs)], "event_data": {"form": form}}
        headers = {"X-IP-Token": "e30.e30.first", "x-ittsdemo-visitor": "first"}
        with httpx.Client(base_url=f"{page.local_url}gradio_api/queue", headers=headers, timeout=PATIENCE) as browser:
            browser.post("join", json=body).raise_for_status()
            return browser.get("data", params=session).text

    seen = {name: scheduler.leases_of(lambda name=name: visit(name, f"Say {name}.")) for name in REQUESTS}
    seen["long speak"] = scheduler.leases_of(lambda: visit("speak", "So it goes on. " * 6))
    visit("speak", "Fit the direction.", "gpu-encoder")
    seen["gpu encoder"] = scheduler.leases_of(lambda: visit("speak", "New words.", "gpu-encoder"))
    seen["error in the fork"] = visit("speak", "Hello.", "gpu-encoder", "An unreadable nurse")
    seen["pair behind ladder"] = pair_behind_ladder(scheduler)
    scheduler.quota = 5
    seen["over quota"] = visit("speak", "One more.")
    return seen


def pair_behind_ladder(scheduler):
    """The ladder gets its GPU, and forks, only once a pair is waiting for the model."""
    from toy import ToyJudge

    from ittsdemo.models.registry import load_model
    from ittsdemo.render import renderer
    from ittsdemo.render.priority import Priority
    from ittsdemo.render.specs import ClipRequest
    from ittsdemo.steering.settings import ORIGINAL

    def speak_and_judge(priority):
        listener = renderer.Renderer(load_model("toy"), ToyJudge(), priority)
        (steered,) = listener.specs([ClipRequest("A nurse", f"A {priority.name}.", 0, ORIGINAL)])
        return next(listener.render([steered.spec])).judgement.label

    pool, pairs = ThreadPoolExecutor(2), []

    def let_a_pair_queue():
        scheduler.before_granting = lambda: None
        pairs.append(pool.submit(speak_and_judge, Priority.PAIR))
        while not renderer._semaphores["toy", 1]._waiting:
            time.sleep(0.001)

    scheduler.before_granting = let_a_pair_queue
    return [pool.submit(speak_and_judge, Priority.LADDER).result(PATIENCE), pairs[0].result(PATIENCE)]


if __name__ == "__main__":
    stub = Scheduler()
    os.environ.update(SPACES_ZERO_GPU="true", SPACES_ZERO_DEVICE_API_URL=f"http://127.0.0.1:{stub.server_port}")
    print(json.dumps({"kokoro only": kokoro_only, "toys": toys}[sys.argv[1]](stub)), flush=True)
