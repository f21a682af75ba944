// Opens the tab that was open before a reload, and puts back typed words that had not reached the server.
(() => {
  const KEY = "ittsdemo-reopen";
  const all = (selector) => [...document.querySelectorAll(selector)];
  const boxes = () => all("[role=tabpanel] label :is(textarea, [data-testid=textbox], [type=number])");
  const nameOf = (element) => {
    const tab = all("[role=tabpanel]").indexOf(element.closest("[role=tabpanel]"));
    return `${tab} ${element.closest("label, button").textContent}`;
  };
  const touched = new Set();
  let left = { panels: [], typed: {} };
  try {
    left = JSON.parse(sessionStorage.getItem(KEY)) ?? left;
    addEventListener("pagehide", () => {
      const used = boxes().filter((box) => touched.has(box));
      const panels = all(".label-wrap.open").filter((heading) => used.some((box) => heading.parentElement.contains(box)));
      const tab = document.querySelector("[role=tab][aria-selected=true]")?.textContent;
      const typed = Object.fromEntries(used.map((box) => [nameOf(box), box.value]));
      sessionStorage.setItem(KEY, JSON.stringify({ tab, panels: panels.map(nameOf), typed }));
    });
  } catch {
    // A browser that refuses storage opens on the first tab.
  }

  function putBack() {
    all("[role=tab][aria-selected=false]").find((tab) => tab.textContent === left.tab)?.click();
    for (const heading of all(".label-wrap:not(.open)")) {
      if (left.panels.includes(nameOf(heading))) heading.click();
      left.panels = left.panels.filter((name) => name !== nameOf(heading));
    }
    for (const box of boxes()) {
      const typed = left.typed[nameOf(box)] ?? box.value;
      if (typed === box.value) continue;
      box.value = typed;
      box.dispatchEvent(new Event("input", { bubbles: true }));
    }
  }

  // Gradio draws a tab or a panel only once it is opened.
  const drawn = new MutationObserver(putBack);
  addEventListener("itts:loaded", () => {
    putBack();
    drawn.observe(document.body, { childList: true, subtree: true });
  });
  addEventListener("input", (event) => touched.add(event.target), true);

  // The page loads in several steps, and a late one must not undo what the visitor has done since.
  function giveWay(event) {
    if (event.type === "input" && !event.isTrusted) return;
    for (const box of boxes()) delete left.typed[nameOf(box)];
    left = { panels: [], typed: left.typed };
    if (!Object.keys(left.typed).length) drawn.disconnect();
  }
  for (const kind of ["pointerdown", "keydown", "input"]) addEventListener(kind, giveWay, true);
})();
