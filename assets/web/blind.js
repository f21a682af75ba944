// Plays a blind trial's sides, shows which one is playing, and sends the vote.
const audio = new Audio();
let sounding = null;

function mark(button) {
  sounding?.setAttribute("aria-pressed", false);
  button?.setAttribute("aria-pressed", true);
  sounding = button;
}

function stop() {
  audio.pause();
  mark(null);
}

element.addEventListener("click", ({ target }) => {
  const button = target.closest("button");
  if (!button) return;
  if (button.value) return trigger("select", { trial: button.closest(".trial").dataset.trial, side: button.value });
  if (button === sounding) return stop();
  dispatchEvent(new CustomEvent("itts:hush", { detail: element }));
  mark(button);
  audio.src = button.dataset.src;
  audio.play().catch(() => {}); // A quicker second click interrupts the first.
});
audio.addEventListener("ended", stop);
addEventListener("itts:hush", (event) => event.detail !== element && stop());
watch("value", () => {
  stop();
  // The player above has just gone, so the page has moved.
  if (props.value) requestAnimationFrame(() => element.closest("#blind").scrollIntoView({ block: "nearest" }));
});
