// The toolbar, the list of causes and the keyboard: draws the current view, and changes it.

const SEARCH_WORDS = "Search tests, errors and causes";
const searchBox = el("input", {
  type: "search",
  placeholder: `${SEARCH_WORDS}  ( / )`,
  "aria-label": SEARCH_WORDS,
  // The view fills it in after Back, and not the browser.
  autocomplete: "off",
  oninput: () => refilter({ query: searchBox.value }),
});
const menus = Object.keys(FILTERS)
  .map(buildFilterMenu)
  .filter(({ values }) => values.length > 1);
const matchCount = el("span.note", { role: "status" });
const matchActions = el("span.actions");
const toolbar = el(
  "div.toolbar",
  { role: "search" },
  searchBox,
  menus.map((menu) => menu.node),
  el("div.matches", matchCount, matchActions),
);

function buildFilterMenu(name) {
  // A suite or device without failures can be chosen too: it has cells in the grids.
  const all = PLACES.includes(name)
    ? report.places.map((place) => getPlaceName(place, name))
    : [...causeByFailure.keys()].map(FILTERS[name]);
  const values = [...new Set(all)].sort();
  const options = [`Any ${name}`, ...values].map((value) => el("option", value));
  const attributes = {
    "aria-label": `Filter by ${name}`,
    autocomplete: "off",
    onchange: readMenus,
  };
  return { name, values, node: el("select", attributes, options) };
}

function readMenus() {
  const chosen = menus.filter(({ node }) => node.selectedIndex > 0);
  const pairs = chosen.map(({ name, values, node }) => [name, values[node.selectedIndex - 1]]);
  refilter({ filters: Object.fromEntries(pairs) });
}

// The file may have been written anew since the view was saved.
function dropUnknownFilters() {
  const isKnown = ([name, value]) => menus.some((m) => m.name === name && m.values.includes(value));
  view.filters = Object.fromEntries(Object.entries(view.filters).filter(isKnown));
}

function clearFilters() {
  refilter({ query: "", filters: {}, wholeWords: false });
  searchBox.focus({ preventScroll: true });
}

function drawWholeWordsBox(count) {
  function onchange() {
    refilter({ wholeWords: box.checked });
    matchActions.querySelector("input")?.focus();
  }
  const box = el("input", { type: "checkbox", onchange });
  box.checked = view.wholeWords;
  return el("label.note", box, ` Whole words only (${formatNumber(count)})`);
}

function drawToolbar({ ranks, causes, isFiltered, wholeWords }) {
  if (searchBox.value !== view.query) searchBox.value = view.query;
  for (const { name, values, node } of menus)
    node.selectedIndex = values.indexOf(view.filters[name]) + 1;
  fill(
    matchCount,
    isFiltered && `${formatNumber(ranks.size)} of ${formatCount(causeByFailure.length, "failure")}`,
  );
  fill(
    matchActions,
    isFiltered && [
      wholeWords && drawWholeWordsBox(wholeWords),
      ranks.size && drawCopyIdsButton(causes.flatMap(({ matches }) => matches)),
      drawButton("Clear filters", clearFilters),
    ],
  );
  toolbar.classList.toggle("filtered", isFiltered);
}

const OPEN_CAUSES = 3;
const causeList = el("section.causes", { "aria-label": "Causes" });
const results = HAS_PICTURES ? el("div.columns", picturesSwitch, causeList, pictures) : causeList;

// A link puts its cause first, and only that one is open. After a dead link, none is.
function drawCauses({ causes, isFiltered }) {
  const linked = !isFiltered && findLinkedCause();
  const ordered = [...causes].sort((a, b) => (b.cause === linked) - (a.cause === linked));
  function card({ cause, matches }, index) {
    const isFirst = index < OPEN_CAUSES && (isFiltered || !(cause.excused || location.hash));
    return drawCause(cause, matches, isFiltered, cause === linked || isFirst);
  }
  if (causes.length) fill(causeList, drawPagedList("causes", ordered, card, 40));
  else fill(causeList, el("p.empty", "No failure matches."));
}

function drawExplorer() {
  dropUnknownFilters();
  const selection = selectFailures();
  drawToolbar(selection);
  drawPictures(selection);
  drawCauses(selection);
}

// New results start at their top, with nothing left open from the old ones.
function refilter(change) {
  const others = (record) => Object.entries(record).filter(([key]) => !key.startsWith("cause"));
  const [open, shown] = [view.open, view.shown].map((record) => Object.fromEntries(others(record)));
  Object.assign(view, { open, shown, picked: null }, change);
  drawExplorer();
  const hidden = toolbar.getBoundingClientRect().bottom - results.getBoundingClientRect().top;
  if (hidden > 0) scrollBy(0, -hidden);
  pictures.scrollTop = 0;
  saveView();
}

// The style sheet places other parts by sizes that depend on the content.
function shareSize(variable, node, size) {
  const share = () => document.documentElement.style.setProperty(variable, `${node[size]}px`);
  new ResizeObserver(() => requestAnimationFrame(share)).observe(node);
}

function startExplorer() {
  addEventListener("keydown", handleShortcut);
  // The drawer would cover what Tab reaches outside the pictures.
  addEventListener("keyup", ({ key, target }) => {
    if (key === "Tab" && !pictures.contains(target)) closeDrawer();
  });
  shareSize("--toolbar", toolbar, "offsetHeight");
  shareSize("--causes", causeList, "offsetWidth");
  return [toolbar, results];
}

// A step from the focused cause, or from the top of the window where that one is out of view.
function findNextCause(cards, step) {
  const top = Math.max(0, toolbar.getBoundingClientRect().bottom);
  const focused = document.activeElement.closest(".cause");
  const box = focused?.getBoundingClientRect();
  if (box?.bottom > top && box.top < innerHeight) return cards.indexOf(focused) + step;
  const above = cards.filter((card) => card.getBoundingClientRect().top < top - 1).length;
  return step > 0 ? above : Math.max(0, above - 1);
}

// Lists the next causes when the last one that is drawn has the focus.
function moveToCause(step) {
  const cards = [...causeList.querySelectorAll(".cause")];
  const index = findNextCause(cards, step);
  const more = causeList.querySelector(":scope > .more:not([hidden])");
  closeDrawer();
  if (index === cards.length && more) more.click();
  else cards[Math.min(index, cards.length - 1)]?.firstChild.focus();
}

function handleSearchBoxKey(event) {
  if (event.isComposing || !["Escape", "Enter"].includes(event.key)) return;
  event.preventDefault();
  if (event.key === "Escape" && view.query) refilter({ query: "" });
  searchBox.blur();
  if (event.key === "Enter") moveToCause(1);
}

function handleShortcut(event) {
  if (event.ctrlKey || event.metaKey || event.altKey) return;
  if (event.target === searchBox) return handleSearchBoxKey(event);
  if (event.target.matches?.("select")) return;
  if (event.key === "Escape") closeDrawer();
  else if (event.key === "j" || event.key === "k") moveToCause(event.key === "j" ? 1 : -1);
  else if (event.key === "/") {
    event.preventDefault();
    searchBox.focus();
    searchBox.select();
  }
}
