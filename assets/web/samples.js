// One sound at a time on the whole page.
const audio = new Audio();
element.addEventListener("click", (event) => {
  const button = event.target.closest("[data-src]");
  if (!button) return;
  dispatchEvent(new CustomEvent("itts:hush", { detail: element }));
  audio.src = button.dataset.src;
  audio.play().catch(() => {}); // A quicker second click interrupts the first.
});
addEventListener("itts:hush", (event) => event.detail !== element && audio.pause());
