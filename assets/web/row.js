// Draws the row of voices, and the curve of their share against α.
const [BEFORE, AFTER] = [0, 1]; // The first two of a state's lines. The others belong to its rungs.
const MOST_DOTS = 20;
const part = (name) => element.querySelector(`[data-part=${name}]`);
const make = (tag, properties) => Object.assign(document.createElement(tag), properties);
const signed = (alpha) => alpha.replaceAll("-", "−");
const sounds = (clip) => (clip.label === "failed" ? "No voice was heard" : `Sounds ${clip.label}`);

// Tiles are changed in place, so that one which has the focus keeps it.
function drawLine(box, state, line, picked, heard) {
  const tiles = box.querySelector(".tiles");
  const { keys, female, judged } = state.lines[line];
  keys.forEach((key, at) => {
    const tile = tiles.children[at] ?? tiles.appendChild(make("button", { type: "button", value: at }));
    const clip = state.clips[key];
    const label = clip?.label ?? "waiting";
    if (tile.dataset.label && tile.dataset.label !== label && !matchMedia("(prefers-reduced-motion)").matches) {
      tile.animate({ transform: ["scaleY(0.1)", "none"] }, { duration: 180, easing: "ease-out" });
    }
    tile.dataset.label = label;
    tile.textContent = { female: "F", male: "M", failed: "?", waiting: "" }[label];
    tile.disabled = !clip;
    tile.title = tile.ariaLabel = `Seed ${state.voices[at].seed}: ${clip ? sounds(clip).toLowerCase() : "not made yet"}`;
    tile.className = at === picked ? `picked ${heard ? "heard" : ""}` : "";
  });
  const soFar = keys.every(Boolean) ? "" : " so far";
  box.querySelector("strong").textContent = judged ? `${female} of ${judged}${soFar} sound${female === 1 ? "s" : ""} female` : "";
}

function drawCurve(state, line) {
  const { rungs, lines, target } = state;
  const [low, high] = [rungs[0].place, rungs.at(-1).place];
  const left = (rung) => (100 * (rung.place - low)) / (high - low);
  const share = (rung) => (100 * lines[rung.line].female) / lines[rung.line].judged;
  const known = rungs.filter((rung) => lines[rung.line].whole && lines[rung.line].judged);
  const inUse = (rung) => (line === AFTER ? rung.chosen : rung.line === line);
  part("curve").hidden = !known.length && !state.filling;
  part("curve").ariaLabel = `The share that sounds female: ${known.map((rung) => `${Math.round(share(rung))}% at α = ${signed(rung.alpha)}`).join("; ")}`;
  part("path").setAttribute("points", known.map((rung) => `${left(rung)},${100 - share(rung)}`).join(" "));
  Object.assign(part("target"), { textContent: `target ${+(100 * target).toFixed(1)}%`, style: `bottom:${100 * target}%` });
  part("target-line").style.bottom = `${100 * target}%`;
  part("points").replaceChildren(
    ...rungs.filter((rung) => rung.chosen).map((rung) => make("b", { style: `left:${left(rung)}%` })),
    ...known.filter((rung) => rungs.length < MOST_DOTS || inUse(rung)).map((rung) => make("i", { className: inUse(rung) ? "in-use" : "", style: `left:${left(rung)}%;bottom:${share(rung)}%` })),
  );
  part("ticks").replaceChildren(...rungs.filter((rung) => [low, 0, high].includes(rung.place)).map((rung) =>
    make("span", { textContent: signed(rung.alpha), style: `left:${left(rung)}%;translate:${-left(rung)}%` })));
}
