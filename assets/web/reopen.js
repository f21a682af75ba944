// Opens the tab that was open before a reload, and puts back typed words that had not reached the server.
(() => {
  const KEY = "ittsdemo-reopen";
  const all = (selector) => [...document.querySelectorAll(selector)];
  const boxes = () => all("[role=tabpanel] label :is(textarea, [data-testid=textbox], [type=number])");
  const nameOf = (box) => `${all("[role=tabpanel]").indexOf(box.closest("[role=tabpanel]"))} ${box.closest("label").textContent}`;
  const touched = new Set();
  let left = {};
  try {
    left = JSON.parse(sessionStorage.getItem(KEY)) ?? {};
    addEventListener("pagehide", () => {
      const typed = boxes().filter((box) => touched.has(box)).map((box) => [nameOf(box), box.value]);
      const tab = document.querySelector("[role=tab][aria-selected=true]")?.textContent;
      sessionStorage.setItem(KEY, JSON.stringify({ tab, typed: Object.fromEntries(typed) }));
    });
  } catch {
    // A browser that refuses storage opens the page afresh.
  }
  addEventListener("input", (event) => touched.add(event.target), true);
  // The page loads in several steps, and a late one must not undo what the visitor has done since.
  for (const kind of ["pointerdown", "keydown"]) addEventListener(kind, () => (left = {}), true);
  addEventListener("itts:loaded", () => {
    all("[role=tab]").find((tab) => tab.textContent === left.tab)?.click();
    for (const box of boxes()) {
      const typed = left.typed?.[nameOf(box)] ?? box.value;
      if (typed === box.value) continue;
      box.value = typed;
      box.dispatchEvent(new Event("input", { bubbles: true }));
    }
  });
})();
