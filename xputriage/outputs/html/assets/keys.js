// Keyboard shortcuts.

// Lists the next causes when the last one that is drawn has the focus.
function moveToCause(step) {
  const cards = [...causeList.querySelectorAll(".cause")];
  const at = cards.indexOf(document.activeElement.closest(".cause"));
  const more = causeList.querySelector(":scope > .more:not([hidden])");
  if (at >= 0 && at + step === cards.length) more?.click();
  else cards[at < 0 ? 0 : at + step]?.firstChild.focus();
}

function keyInSearchBox(event) {
  if (event.isComposing || !["Escape", "Enter"].includes(event.key)) return;
  event.preventDefault();
  if (event.key === "Escape" && view.query) refilter({ query: "" });
  searchBox.blur();
  if (event.key === "Enter") moveToCause(1);
}

function shortcut(event) {
  if (event.ctrlKey || event.metaKey || event.altKey) return;
  if (event.target === searchBox) return keyInSearchBox(event);
  if (event.target.matches?.("select")) return;
  if (event.key === "Escape") closeDrawer();
  else if (event.key === "j" || event.key === "k") moveToCause(event.key === "j" ? 1 : -1);
  else if (event.key === "/") {
    event.preventDefault();
    searchBox.focus();
    searchBox.select();
  }
}
