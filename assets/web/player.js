// Every clip is decoded ahead, so a switch is only a short crossfade between two looping sources.
const FADE = 0.02;
const part = (name) => element.querySelector(`[data-part=${name}]`);
const make = (tag, properties) => Object.assign(document.createElement(tag), properties);
const sides = [...element.querySelectorAll(".side")];
const slider = part("slider");
const steering = part("steering");
const context = new AudioContext({ latencyHint: "interactive" });
let state, newest, rung, voice;
let buffers = new Map();

const keyOf = (steered) => state.rungs[steered ? rung : state.zero].key;
const position = () => (context.currentTime - voice.began) % voice.source.buffer.duration;

function fadeOut() {
  if (!voice) return;
  voice.gain.gain.setTargetAtTime(0, context.currentTime, FADE / 4);
  voice.source.stop(context.currentTime + 4 * FADE);
  voice = null;
}

function sound() {
  const key = keyOf(steering.checked);
  if (voice?.key === key) return;
  const clip = state.clips[key];
  const source = new AudioBufferSourceNode(context, { buffer: buffers.get(key), loop: true });
  const gain = new GainNode(context, { gain: 0 });
  // Voices differ in pace, so keep the same share of the sentence and not the same second.
  const share = voice ? (position() - voice.clip.start) / (voice.clip.end - voice.clip.start) : -Infinity;
  const offset = Math.min(Math.max(0, clip.start + share * (clip.end - clip.start)), source.buffer.duration * 0.999);
  fadeOut();
  source.connect(gain).connect(context.destination);
  gain.gain.setTargetAtTime(1, context.currentTime, FADE / 4);
  source.start(0, offset);
  voice = { key, clip, source, gain, began: context.currentTime - offset };
}

function setPlaying(playing) {
  if (playing) {
    dispatchEvent(new CustomEvent("itts:hush", { detail: element }));
    context.resume();
    sound();
  } else fadeOut();
  show();
}

function drawWave(canvas, buffer) {
  const pen = canvas.getContext("2d");
  const samples = buffer.getChannelData(0);
  const stride = samples.length / (canvas.width / 4);
  pen.clearRect(0, 0, canvas.width, canvas.height);
  pen.fillStyle = getComputedStyle(canvas).color;
  for (let bar = 0; bar < canvas.width / 4; bar++) {
    const peak = samples.subarray(bar * stride, (bar + 1) * stride).reduce((most, x) => Math.max(most, Math.abs(x)), 0.005);
    pen.fillRect(4 * bar, (0.5 - peak * 0.8) * canvas.height, 3, peak * 1.6 * canvas.height);
  }
}

function show() {
  // A rung that is still being made cannot be heard, so the nearest ready one is played and named.
  const ready = state.rungs.flatMap((each, at) => (each.key ? [at] : []));
  rung = ready.sort((a, b) => Math.abs(a - slider.value) - Math.abs(b - slider.value))[0];
  if (voice) sound();
  const alpha = state.rungs[rung].alpha.replaceAll("-", "−");
  const untouched = state.result.gate.bypass || state.result.not_english;
  part("steered").textContent = state.has_alpha ? "Steered, α = " : untouched ? "Not steered" : `With ${state.result.setting}`;
  part("alpha").textContent = state.has_alpha ? alpha : "";
  slider.setAttribute("aria-valuetext", alpha);
  part("play").textContent = voice ? "Pause" : "Play";
  part("pending").textContent = ready.length < state.rungs.length ? `· ${ready.length} of ${state.rungs.length} ready` : "";
  [...part("scores").children].forEach((dot, at) => dot.classList.toggle("heard", at === (steering.checked ? rung : state.zero)));
  sides.forEach((side, steered) => {
    const key = keyOf(steered);
    const clip = state.clips[key];
    side.classList.toggle("heard", Boolean(steered) === steering.checked);
    if (side.dataset.key === key) return;
    Object.assign(side.dataset, { key, label: clip.label });
    const judged = clip.p_female === null ? "No voice was heard" : `Sounds ${clip.label} (${clip.p_female.toFixed(2)})`;
    side.querySelector(".facts").textContent = judged + (clip.hertz ? ` · ${Math.round(clip.hertz)}\u00a0Hz` : "");
    side.querySelector("a").href = clip.src;
    drawWave(side.querySelector("canvas"), buffers.get(key));
  });
  const moved = rung !== state.chosen;
  const same = moved && keyOf(true) === keyOf(false) ? ["At this α and seed, both sides are the same audio."] : [];
  part("notes").textContent = [...(moved ? same : state.result.notes), state.origin ?? ""].join(" ");
}

function drawLadder() {
  const place = (at) => `left:${(100 * at) / Math.max(1, state.rungs.length - 1)}%`;
  const marked = (each, at) => at === state.zero || each.calibrated;
  part("ladder").hidden = !state.has_alpha;
  part("scores").replaceChildren(...state.rungs.map((each, at) => {
    const clip = state.clips[each.key];
    const title = `α = ${each.alpha}: ${clip?.p_female ?? "no score"}`;
    return make("i", { className: clip?.label ?? "waiting", title, style: `${place(at)};bottom:${100 * (clip?.p_female ?? 0.5)}%` });
  }));
  part("ticks").replaceChildren(...state.rungs.flatMap((each, at) => {
    if (!marked(each, at) && at % (state.rungs.length - 1)) return [];
    const textContent = (each.calibrated ? `${state.mark} ` : "") + each.alpha.replaceAll("-", "−");
    return [make("span", { textContent, className: each.calibrated ? "calibrated" : "", style: place(at) })];
  }));
}

async function receive() {
  if (!window.ittsState?.clips || window.ittsState.serial < (newest?.serial ?? 0)) return;
  const next = (newest = JSON.parse(JSON.stringify(window.ittsState)));
  const decode = ({ src }) => context.decodeAudioData(Uint8Array.from(atob(src.split(",")[1]), (c) => c.charCodeAt(0)).buffer);
  const decoded = await Promise.all(Object.entries(next.clips).map(async ([key, clip]) => [key, buffers.get(key) ?? (await decode(clip))]));
  if (next !== newest) return;
  const fresh = next.serial !== state?.serial;
  [state, buffers] = [next, new Map(decoded)];
  part("player").hidden = false;
  slider.max = state.rungs.length - 1;
  if (fresh) {
    fadeOut();
    slider.value = state.chosen;
    steering.checked = true;
    part("description").textContent = state.description;
    part("text").textContent = `${state.respelled ? "spoken as" : "saying"} “${state.text}”`;
  }
  drawLadder();
  show();
  if (fresh && state.autoplay && element.offsetParent) setPlaying(true);
}

function steer(on) {
  if (!state) return;
  steering.checked = on;
  show();
}

slider.addEventListener("input", () => steer(true));
steering.addEventListener("change", show);
part("play").addEventListener("click", () => setPlaying(!voice));
sides.forEach((side, steered) => side.querySelector(".choose").addEventListener("click", () => {
  steer(Boolean(steered));
  setPlaying(true);
}));
addEventListener("keydown", (event) => {
  const typing = event.target.matches("textarea, input:not([type=range], [type=checkbox], [type=radio])");
  if (event.key?.toLowerCase() === "s" && !typing && !event.ctrlKey && !event.metaKey && element.offsetParent) steer(!steering.checked);
});
addEventListener("itts:hush", (event) => event.detail !== element && voice && setPlaying(false));
addEventListener("itts:state", receive);
setInterval(() => {
  if (voice && !element.offsetParent) setPlaying(false); // The visitor went to another tab.
  element.style.setProperty("--played", voice ? position() / voice.source.buffer.duration : 0);
}, 33);
receive();
