// Moves each stream's slider to its part of the exact α, unless the sliders are what is being moved.
(text, ...values) => {
  if (document.activeElement.closest("#stream-sliders")) return values.map(() => ({ __type__: "update" }));
  return values.map((_, at) => Number(text?.replaceAll("−", "-").split(",")[at]) || 0);
}
