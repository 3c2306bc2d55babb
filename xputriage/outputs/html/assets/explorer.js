// Draws the toolbar, the causes and the pictures for the current view.

const OPEN_CAUSES = 3;
const causeList = el("section.causes", { "aria-label": "Causes" });
const results = HAS_PICTURES ? el("div.columns", picturesSwitch, causeList, pictures) : causeList;

// A link puts its cause first, and only that one is open. After a dead link, none is.
function drawCauses({ found, isFiltered }) {
  const linked = !isFiltered && linkedCause();
  const ordered = [...found].sort((a, b) => (b.cause === linked) - (a.cause === linked));
  function card({ cause, matches }, at) {
    const isFirst = at < OPEN_CAUSES && (isFiltered || !(cause.excused || location.hash));
    return causeCard(cause, matches, isFiltered, cause === linked || isFirst);
  }
  if (found.length) fill(causeList, pagedList("causes", ordered, card, 40));
  else fill(causeList, el("p.empty", "No failure matches."));
}

function drawExplorer() {
  dropUnknownFilters();
  const selection = select();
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

function explorer() {
  addEventListener("keydown", shortcut);
  shareSize("--toolbar", toolbar, "offsetHeight");
  shareSize("--causes", causeList, "offsetWidth");
  return [toolbar, results];
}
