// The player: which voice and which line are chosen, and what is playing. It follows sound.js and row.js.
const sides = [...element.querySelectorAll(".side")];
const rows = [...element.querySelectorAll(".line")];
const slider = part("slider");
const steering = part("steering");
let state, newest;
let buffers = new Map();
let decoding = {}; // By key. The next state may come before these are done.
let picked = 0; // The voice that the pair shows.
let line = AFTER; // The line that is shown as steered.
let playing = null; // "once" or "loop".
let pressed = false; // A press is waiting for its result.

const keyOf = (steered) => state.lines[steered ? line : BEFORE].keys[picked];
const settingName = () => (state.form.alpha?.trim() ? "your α" : state.result.setting);
const rungShown = () => state.rungs.find((rung) => (line === AFTER ? rung.chosen && rung.alpha === state.voices[picked].alpha : rung.line === line));

function play(how) {
  fadeOut();
  playing = how;
  if (how) {
    dispatchEvent(new CustomEvent("itts:hush", { detail: element }));
    context.resume();
  }
  show();
}

function showSide(side, key) {
  const clip = state.clips[key];
  const shown = `${state.serial} ${key} ${state.filling}`;
  if (side.dataset.shown === shown) return;
  Object.assign(side.dataset, { shown, label: clip?.label ?? "waiting" });
  side.querySelector("strong").textContent = clip ? sounds(clip) : state.filling ? "Being made…" : "Not made";
  side.querySelector("small").textContent = [clip?.unsure && "a close call", clip?.hertz && `pitch\u00a0${Math.round(clip.hertz)}\u00a0Hz`].filter(Boolean).join(", ");
  side.querySelector(".facts").title = clip?.p_female == null ? "" : `The judge scores it ${clip.p_female.toFixed(2)}, from 0 for male to 1 for female.`;
  const download = `${side.dataset.side}.${clip?.src.startsWith("data:audio/wav") ? "wav" : "mp3"}`;
  Object.assign(side.querySelector("a"), { href: clip?.src ?? "", download, className: clip ? "" : "absent" });
  drawWave(side.querySelector("canvas"), buffers.get(key));
}

function showPair() {
  const { wording, notes } = state.voices[picked];
  const alpha = signed(rungShown()?.alpha ?? "");
  part("steered").textContent = alpha ? "Steered, α\u00a0=\u00a0" : state.steerable ? `With ${state.result.setting}` : "Not steered";
  part("alpha").textContent = alpha;
  part("wording").textContent = wording && `The model was sent: “${wording}”`;
  part("play").textContent = playing ? "Pause" : "Play";
  sides.forEach((side, steered) => {
    side.classList.toggle("heard", Boolean(steered) === steering.checked);
    showSide(side, keyOf(steered));
  });
  const same = keyOf(true) && keyOf(true) === keyOf(false) ? ["At this α and seed, both sides are the same audio."] : [];
  part("notes").textContent = (line === AFTER ? notes : same).join(" ");
}

function showRow() {
  const { lines, rungs, voices, filling } = state;
  const rung = rungShown();
  const withSetting = state.steerable ? `With ${settingName()}` : "Not steered";
  rows[1].querySelector("span").textContent = line === AFTER ? withSetting : `At α = ${signed(rung.alpha)}`;
  rows.forEach((row, steered) => drawLine(row, state, steered ? line : BEFORE, picked, Boolean(steered) === steering.checked));
  const { whole, interval } = lines[line];
  const rough = whole && interval ? `Twelve voices give a rough share: its 95% interval is ${interval.join(" to ")}%.` : "";
  const made = state.origin ?? `Made by ${state.form.model}, with seeds ${voices[0].seed} to ${voices.at(-1).seed}.`;
  const distinct = new Set(lines[line].keys).size;
  const repeats = whole && distinct < voices.length ? `Seeds can draw the same voice, so the lower line holds ${distinct} different clip${distinct > 1 ? "s" : ""}.` : "";
  part("origin").textContent = `${made} ${rough} ${repeats}`;
  const keys = lines.flatMap((each) => each.keys);
  part("pending").textContent = filling ? `Filling in the row: ${Math.floor((100 * keys.filter(Boolean).length) / keys.length)}%` : "";
  part("fill").hidden = filling || keys.every(Boolean);
  part("ladder").hidden = !rungs.length;
  if (!rungs.length) return;
  drawCurve(state, line);
  Object.assign(slider, { min: rungs[0].place, max: rungs.at(-1).place });
  if (rung) Object.assign(slider, { value: rung.place, ariaValueText: signed(rung.alpha) });
  const chosen = rungs.filter((each) => each.chosen).map((each) => signed(each.alpha));
  const uses = chosen.length > 1 ? `draws α = ${chosen.join(" or ")} for each voice` : `is at α = ${chosen[0]}`;
  part("chosen").textContent = state.form.alpha?.trim() ? `You chose α = ${chosen[0]}.` : `${settingName()} ${uses}.`;
  Object.assign(part("back"), { textContent: `Back to ${settingName()}`, disabled: line === AFTER });
}

function show() {
  const key = keyOf(steering.checked);
  if (playing && key) sound(state.clips[key], buffers.get(key), playing === "loop", () => play(null));
  else fadeOut();
  showPair();
  showRow();
}

async function receive() {
  if (!window.ittsState?.clips || window.ittsState.serial < (newest?.serial ?? 0)) return;
  if (window.ittsState.serial !== newest?.serial) decoding = {};
  const next = (newest = JSON.parse(JSON.stringify(window.ittsState)));
  const decoded = await Promise.all(Object.entries(next.clips).map(async ([key, clip]) => [key, await (decoding[key] ??= decode(clip))]));
  if (next !== newest) return;
  const fresh = next.serial !== state?.serial;
  [state, buffers] = [next, new Map(decoded)];
  part("player").hidden = false;
  if (!fresh) return show();
  [picked, line, steering.checked] = [0, AFTER, true];
  part("description").textContent = part("row-description").textContent = state.description;
  part("text").textContent = `${state.respelled ? "spoken as" : "saying"} “${state.text}”`;
  play(state.autoplay && element.offsetParent ? "loop" : null);
  if (pressed && state.autoplay) part("player").scrollIntoView({ block: "nearest" });
  pressed = false;
}

function steer(on, to = line) {
  if (!state) return;
  [steering.checked, line] = [on, to];
  show();
}

// The slider is as wide as α's range, so that it lines up with the curve, but it stops only at rungs.
slider.addEventListener("input", () => {
  const distance = (rung) => Math.abs(rung.place - slider.value);
  steer(true, state.rungs.reduce((best, rung) => (distance(rung) < distance(best) ? rung : best)).line);
});
slider.addEventListener("keydown", (event) => {
  const step = { ArrowLeft: -1, ArrowDown: -1, ArrowRight: 1, ArrowUp: 1 }[event.key];
  if (!step) return;
  event.preventDefault();
  steer(true, state.rungs[state.rungs.indexOf(rungShown()) + step]?.line);
});
steering.addEventListener("change", show);
part("back").addEventListener("click", () => steer(true, AFTER));
part("play").addEventListener("click", () => play(playing ? null : "loop"));
part("fill").addEventListener("click", () => trigger("submit", { form: state.form }));
sides.forEach((side, steered) => side.querySelector(".choose").addEventListener("click", () => {
  steer(Boolean(steered));
  if (!playing) play("loop");
}));
rows.forEach((row, steered) => row.addEventListener("click", ({ target }) => {
  if (!target.matches("button")) return;
  [picked, steering.checked] = [Number(target.value), Boolean(steered)];
  play("once");
}));
addEventListener("keydown", (event) => {
  const typing = event.target.matches("textarea, input:not([type=range], [type=checkbox], [type=radio])");
  if (event.key?.toLowerCase() === "s" && !typing && !event.ctrlKey && !event.metaKey && element.offsetParent) steer(!steering.checked);
});
addEventListener("itts:hush", (event) => event.detail !== element && playing && play(null));
addEventListener("itts:state", receive);
addEventListener("itts:pressed", () => {
  pressed = document.activeElement.type !== "range"; // The page must not move under a finger.
  if (pressed) document.getElementById("speak").scrollIntoView({ block: "nearest" });
});
// The rest of a row may never come, so its button is offered.
addEventListener("itts:failed", () => state && ((state.filling = false), show()));
setInterval(() => {
  if (playing && !element.offsetParent) play(null); // The player was hidden, or the visitor went to another tab.
  element.style.setProperty("--played", voice ? position() / voice.source.buffer.duration : 0);
}, 33);
receive();
