// Plays each clip as it is dealt, and sends the listener's answer.
const KEYS = { f: "female", m: "male", u: "unsure", p: "again", z: "undo" };
const audio = new Audio();
const dealt = () => element.querySelector("[data-clip]")?.dataset;

function play() {
  if (!dealt()) return audio.pause();
  dispatchEvent(new CustomEvent("itts:hush", { detail: element }));
  audio.src = dealt().sound;
  audio.play().catch(() => {}); // The next clip may interrupt this one.
}

function send(heard) {
  if (heard === "again") play();
  else trigger("submit", { heard, clip: dealt()?.clip ?? "" });
}

watch("value", play);
element.addEventListener("click", (event) => {
  const heard = event.target.closest("[data-heard]")?.dataset.heard;
  if (heard) send(heard);
});
addEventListener("keydown", (event) => {
  const typing = event.target.closest?.("input, textarea, select") || event.ctrlKey || event.metaKey || event.altKey;
  const heard = KEYS[event.key?.toLowerCase()];
  // A key that is held down would answer clips that nobody heard.
  if (heard && !typing && !event.repeat && dealt() && element.checkVisibility()) send(heard);
});
addEventListener("itts:hush", (event) => event.detail !== element && audio.pause());
