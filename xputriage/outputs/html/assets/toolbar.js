// The search box, the menus, and what can be done with all that matches.

const SEARCH_WORDS = "Search tests, errors and causes";
const searchBox = el("input", {
  type: "search",
  placeholder: `${SEARCH_WORDS}  ( / )`,
  "aria-label": SEARCH_WORDS,
  // The view fills it in after Back, and not the browser.
  autocomplete: "off",
  oninput: () => refilter({ query: searchBox.value }),
});
const menus = Object.keys(FILTERS).map(filterMenu).filter(({ values }) => values.length > 1);
const matchCount = el("span.note", { role: "status" });
const matchActions = el("span.actions");
const toolbar = el(
  "div.toolbar",
  { role: "search" },
  searchBox,
  menus.map((menu) => menu.node),
  el("div.matches", matchCount, matchActions),
);

function filterMenu(name) {
  // A suite or device without failures can be chosen too: it has cells in the grids.
  const all = PLACES.includes(name)
    ? report.places.map((place) => placeName(place, name))
    : [...causeOf.keys()].map(FILTERS[name]);
  const values = [...new Set(all)].sort();
  const options = [`Any ${name}`, ...values].map((value) => el("option", value));
  const attributes = { "aria-label": `Filter by ${name}`, autocomplete: "off", onchange: readMenus };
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

function wholeWordsBox(count) {
  function onchange() {
    refilter({ wholeWords: box.checked });
    matchActions.querySelector("input")?.focus();
  }
  const box = el("input", { type: "checkbox", onchange });
  box.checked = view.wholeWords;
  return el("label.note", box, ` Whole words only (${number(count)})`);
}

function drawToolbar({ ranks, found, isFiltered, wholeWords }) {
  if (searchBox.value !== view.query) searchBox.value = view.query;
  for (const { name, values, node } of menus) node.selectedIndex = values.indexOf(view.filters[name]) + 1;
  fill(matchCount, isFiltered && `${number(ranks.size)} of ${counted(causeOf.length, "failure")}`);
  fill(
    matchActions,
    isFiltered && [
      wholeWords && wholeWordsBox(wholeWords),
      ranks.size && copyIdsButton(found.flatMap(({ matches }) => matches)),
      button("Clear filters", clearFilters),
    ],
  );
  toolbar.classList.toggle("filtered", isFiltered);
}
