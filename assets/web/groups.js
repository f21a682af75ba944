// Calls `show` with the id of a stratum or descriptor, when its name or its point in a chart under `root` is clicked.
function onGroupClick(root, show) {
  root.addEventListener("click", (event) => {
    const id = event.target.closest("[data-group]")?.dataset.group;
    if (id) show(id);
  });
  const onPoint = ({ points }) => points[0].customdata && show(points[0].customdata);
  // A chart may be drawn again at any time, which drops its listeners.
  root.addEventListener("pointerover", (event) => {
    const chart = event.target.closest(".js-plotly-plot");
    chart?.removeListener?.("plotly_click", onPoint);
    chart?.on?.("plotly_click", onPoint);
  });
}
