onGroupClick(element.closest("#audit-results"), (group) => {
  trigger("select", { group });
  document.getElementById("clip-choice").scrollIntoView({ behavior: "smooth" });
});
