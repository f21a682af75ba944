"""The page under the real `spaces` package, with a stub scheduler on loopback and no GPU.

`spaces` patches torch for good, so test_zero_gpu.py runs this in a process of its own, and reads what it prints.
"""

import json
import os
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, HTTPServer
from socketserver import ThreadingMixIn
from urllib.parse import parse_qsl, urlsplit

PATIENCE = 60  # Seconds. Only a failing test waits this long.
REQUESTS = ("listen", "differing_seed", "voices", "blind_trial")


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

    from ittsdemo.errors import InputError
    from ittsdemo.models.protocol import SeededModel
    from ittsdemo.models.registry import CARDS
    from ittsdemo.progress import give_way

    parent = os.getpid()

    class OnGpu(Toy):
        batch_size, concurrency = 256, 1
        identify = SeededModel.identify  # Each seed and α is a clip of its own, as with Parler.

        def encode(self, utterances):
            assert (os.getpid() == parent) == encodes_on_cpu
            if "unreadable" in utterances[0].description:
                raise InputError("That description is past the model's limit.")
            return super().encode(utterances)

        def speak(self, takes):
            assert os.getpid() != parent
            give_way()  # As Parler does at every step.
            return super().speak(takes)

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
    from gradio_client import Client
    from toy import ToyJudge

    from ittsdemo import loading
    from ittsdemo.calibrate import anchor_states
    from ittsdemo.prompts.anchors import anchor_pairs

    anchor_states.anchor_pairs = lambda count: anchor_pairs(min(count, 50))
    register_toy("toy", encodes_on_cpu=True)
    register_toy("gpu-encoder", encodes_on_cpu=False)
    loading._loaded["the judge whisper-probe"] = ToyJudge()
    page = serve("toy,gpu-encoder")

    import spaces.zero

    # Only what needs a real GPU is replaced. The present one multiplies each duration by 1.5.
    spaces.zero.torch.init = spaces.zero.torch.move = lambda *arguments, **options: None
    spaces.zero.config.get_config()["duration_factor"] = 1.5

    def visit(api_name, text, model="toy", description="A nurse", visitor="e30.e30.first"):
        """What the page showed last: its outputs, or its status line after an error."""
        client = Client(page.local_url, headers={"X-IP-Token": visitor}, verbose=False, analytics_enabled=False)
        job = client.submit(description=description, text=text, model=model, setting="global", api_name=api_name)
        error = job.exception(PATIENCE)
        client.close()
        return f"{error} {job.outputs()[-1]}"

    seen = {name: scheduler.leases_of(lambda name=name: visit(f"/{name}", f"Say {name}.")) for name in REQUESTS}
    seen["long listen"] = scheduler.leases_of(lambda: visit("/listen", "So it goes on. " * 6))
    visit("/listen", "Fit the direction.", "gpu-encoder")
    seen["gpu encoder"] = scheduler.leases_of(lambda: visit("/listen", "New words.", "gpu-encoder"))
    seen["error in the fork"] = visit("/listen", "Hello.", "gpu-encoder", "An unreadable nurse")
    seen["pair behind ladder"] = pair_behind_ladder(scheduler)
    scheduler.quota = 5
    seen["over quota"] = visit("/listen", "One more.")
    return seen


def pair_behind_ladder(scheduler):
    """The ladder gets its GPU, and forks, only once a pair is waiting for the model."""
    from toy import ToyJudge

    from ittsdemo.models.registry import load_model
    from ittsdemo.render import renderer
    from ittsdemo.render.takes import Order
    from ittsdemo.render.turns import Urgency
    from ittsdemo.steering.settings import ORIGINAL

    def hear(urgency):
        listener = renderer.Renderer(load_model("toy"), ToyJudge(), urgency)
        (steered,) = listener.takes([Order("A nurse", f"A {urgency.name}.", 0, ORIGINAL)])
        return next(listener.render([steered.take])).judgement.label

    pool, pairs = ThreadPoolExecutor(2), []

    def let_a_pair_queue():
        scheduler.before_granting = lambda: None
        pairs.append(pool.submit(hear, Urgency.PAIR))
        while not renderer._turns["toy", 1]._waiting:
            time.sleep(0.001)

    scheduler.before_granting = let_a_pair_queue
    return [pool.submit(hear, Urgency.LADDER).result(PATIENCE), pairs[0].result(PATIENCE)]


if __name__ == "__main__":
    stub = Scheduler()
    os.environ.update(SPACES_ZERO_GPU="true", SPACES_ZERO_DEVICE_API_URL=f"http://127.0.0.1:{stub.server_port}")
    print(json.dumps({"kokoro only": kokoro_only, "toys": toys}[sys.argv[1]](stub)), flush=True)
