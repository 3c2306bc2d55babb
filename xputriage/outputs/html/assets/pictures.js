// The pictures: a column beside the causes, or on a narrow screen a part above them that opens.
// Each is a table of cells that can be picked, whose failures then open in a drawer. The table of
// causes by platform is here, and the grids are in grid.js.

const OPEN_GRIDS = 2;
const HAS_PICTURES = report.grids.length > 0 || report.platforms.length > 0;
const pictures = el("section.pictures", { "aria-label": "Pictures" });
const picturesSwitch = el("button.switch", {
  type: "button",
  onclick: () => showPictures(!view.pictures),
});

function showPictures(isShown) {
  view.pictures = isShown;
  picturesSwitch.setAttribute("aria-expanded", isShown);
  pictures.classList.toggle("shown", isShown);
  saveView();
}

// Brings a grid into view, with the cells that hold these failures.
function revealGrid(grid, numbers) {
  closeDrawer();
  showPictures(true);
  openFold(grid.node);
  const wanted = new Set(numbers);
  const first = listFailingCells(grid.node).find((cell) =>
    cellContents.get(cell).listFailures().some(wanted.has, wanted),
  );
  scrollToCell(grid.node.querySelector(".scroll"), first);
  // `scrollIntoView` can miss in a sticky column, so the column scrolls first, and then the page.
  pictures.scrollBy(0, grid.node.getBoundingClientRect().top - pictures.getBoundingClientRect().top);
  const { top, bottom } = grid.node.getBoundingClientRect();
  const covered = getComputedStyle(toolbar).position === "sticky" ? toolbar.offsetHeight : 0;
  scrollBy(0, Math.min(top - covered, Math.max(0, bottom - innerHeight)));
  grid.node.firstChild.focus({ preventScroll: true });
}

function drawPictures(selection) {
  const { ranks } = selection;
  const grids = report.grids.filter((grid) => [...grid.failures].some((f) => ranks.has(f)));
  const platforms = drawPlatformsCard(selection);
  const isOpen = (grid, index) => !index || (index < OPEN_GRIDS && grid.mixed);
  fill(
    pictures,
    platforms,
    grids.map((grid, index) => drawGridCard(grid, ranks, isOpen(grid, index))),
  );
  const parts = [
    platforms && "causes by platform",
    grids.length && formatCount(grids.length, "grid"),
  ];
  fill(picturesSwitch, `Pictures: ${parts.filter(Boolean).join(", ")}`);
  picturesSwitch.hidden = !pictures.firstChild;
  showPictures(view.pictures);
}

const ARROWS = { ArrowUp: [-1, 0], ArrowDown: [1, 0], ArrowLeft: [0, -1], ArrowRight: [0, 1] };
// What each drawn cell stands for: `{name, words, listFailures}`.
const cellContents = new WeakMap();

function drawPickableCell(selector, contents, ...children) {
  const { words } = contents;
  const node = el(`td${selector}`, { tabindex: -1, title: words, "aria-label": words }, children);
  cellContents.set(node, contents);
  return node;
}

function closeDrawer() {
  const cell = document.querySelector('td[aria-selected="true"]');
  const drawer = document.querySelector(".picked");
  if (drawer?.contains(document.activeElement)) cell?.focus({ preventScroll: true });
  cell?.removeAttribute("aria-selected");
  drawer?.remove();
  view.picked = null;
  saveView();
}

// The drawer follows its table in the document, so that Tab reaches it next.
function openDrawer(key, cell) {
  const { name, words, listFailures } = cellContents.get(cell);
  const numbers = listFailures();
  cell.setAttribute("aria-selected", true);
  view.picked = { key, name };
  const drawer = el(
    "section.picked",
    { "aria-label": "Failures of the picked cell" },
    el("div.head", el("p", { "aria-live": "polite" }, words), drawButton("Close", closeDrawer)),
    numbers.length
      ? [drawFailureList(`${key} ${name}`, numbers, true), drawCopyIdsButton(numbers)]
      : el("p.note", "This cell has no failure to show."),
  );
  cell.closest(".scroll").after(drawer);
}

function pickCell(key, cell) {
  closeDrawer();
  openDrawer(key, cell);
  cell.scrollIntoView({ block: "nearest", inline: "nearest" });
}

function listFailingCells(node) {
  return [...node.querySelectorAll("td.failed:not(.faded, .outside)")];
}

// The part of a table's scroller that its fixed labels leave for the cells.
function measureCellArea(scroller) {
  const { left, top } = scroller.getBoundingClientRect();
  return {
    left: left + scroller.querySelector("tbody th").offsetWidth,
    top: top + scroller.querySelector("thead").offsetHeight,
    right: left + scroller.clientWidth,
    bottom: top + scroller.clientHeight,
  };
}

// Scrolls until the cell is one cell from the labels, or as near as it goes.
function scrollToCell(scroller, cell) {
  if (!cell) return;
  scroller.classList.add("placed");
  const area = measureCellArea(scroller);
  const { left, top, width, height } = cell.getBoundingClientRect();
  const sideways = Math.min(width, Math.max(0, area.right - area.left - width));
  scroller.scrollBy(left - area.left - sideways, top - area.top - height);
}

function describeHiddenCells(scroller) {
  const area = measureCellArea(scroller);
  const hidden = listFailingCells(scroller).filter((cell) => {
    const { x, y, width, height } = cell.getBoundingClientRect();
    const [across, down] = [x + width / 2, y + height / 2];
    return across < area.left || across > area.right || down < area.top || down > area.bottom;
  });
  const ways = [
    scroller.scrollWidth > scroller.clientWidth && "sideways",
    scroller.scrollHeight > scroller.clientHeight && "up or down",
  ].filter(Boolean);
  const more = hidden.length ? formatCount(hidden.length, "more failing cell") : "more";
  return ways.length && `Scroll ${ways.join(", ")} for ${more}.`;
}

// Starts at the failures, says what lies beyond the edges, and keeps the focus clear of the labels.
function watchEdges(scroller, hint) {
  const updateHint = () => fill(hint, describeHiddenCells(scroller));
  scroller.addEventListener("scroll", updateHint, { passive: true });
  new ResizeObserver(() => {
    if (!scroller.clientWidth) return;
    scroller.style.scrollPaddingLeft = `${scroller.querySelector("tbody th").offsetWidth + 4}px`;
    scroller.style.scrollPaddingTop = `${scroller.querySelector("thead").offsetHeight + 4}px`;
    const start = scroller.querySelector("[aria-selected]") ?? listFailingCells(scroller)[0];
    if (!scroller.matches(".placed")) scrollToCell(scroller, start);
    updateHint();
  }).observe(scroller);
}

// The table is one tab stop. Arrow keys move in it, and a click or Enter picks a cell.
function drawPickableTable(key, table) {
  const body = table.tBodies[0];
  let current = body.querySelector("td");
  current.tabIndex = 0;
  body.addEventListener("focusin", ({ target }) => {
    if (!cellContents.has(target)) return;
    current.tabIndex = -1;
    current = target;
    current.tabIndex = 0;
  });
  body.addEventListener(
    "click",
    ({ target }) => target.closest("td") && pickCell(key, target.closest("td")),
  );
  body.addEventListener("keydown", (event) => {
    const step = ARROWS[event.key];
    if (step) {
      const row = body.rows[current.parentElement.sectionRowIndex + step[0]];
      const next = row?.cells[current.cellIndex + step[1]];
      if (!cellContents.has(next)) return event.preventDefault();
      next.focus({ preventScroll: true });
      next.scrollIntoView({ block: "nearest", inline: "nearest" });
    } else if (event.key === "Enter" || event.key === " ") pickCell(key, current);
    else return;
    event.preventDefault();
  });
  const scroller = el("div.scroll", table);
  const hint = el("p.note.edges");
  const holder = el("div.cells", hint, scroller);
  watchEdges(scroller, hint);
  const isPicked = (cell) => cellContents.get(cell).name === view.picked.name;
  const picked = view.picked?.key === key && [...body.querySelectorAll("td")].find(isPicked);
  if (picked) openDrawer(key, picked);
  return holder;
}

// How each cause's tests ended on each platform. Every cell says it in words.
const PLATFORMS_KEY = "platforms";
const STATE_WORDS = {
  alike: "fail",
  otherwise: "other error",
  passed: "pass",
  xfailed: "xfail",
  skipped: "skip",
  absent: "not run",
  unnamed: "not named",
  missing: "no result",
};

// The failures of other causes that a cause's tests have on a platform.
function listOtherErrors(cause, platform, count) {
  const isHere = (failure) => getPlace(failure).platform === platform;
  const others = [...causeByFailure.keys()].filter((f) => causeByFailure[f] !== cause && isHere(f));
  function findBy(name) {
    const tests = new Set(cause.failures.map(name));
    for (const failure of cause.failures.filter(isHere)) tests.delete(name(failure));
    return others.filter((failure) => tests.has(name(failure)));
  }
  const exact = findBy(getTestId);
  if (listTestIds(exact).length >= count) return exact;
  // That platform's paths may start in another folder.
  return findBy((failure) => getField("file", failure).split("/").at(-1) + failures.name[failure]);
}

function drawPlatformCell(cause, matches, index) {
  const platform = report.platforms[index];
  const states = cause.states[index];
  const isHere = (failure) => getPlace(failure).platform === platform;
  const numbers = matches.filter(isHere);
  // What a filter leaves of the cell, or else all that the cell counts.
  function listFailures() {
    if (numbers.length && matches.length < cause.size) return numbers;
    const others = states.otherwise ? listOtherErrors(cause, platform, states.otherwise) : [];
    return [...cause.failures.filter(isHere), ...others];
  }
  const matching = listTestIds(numbers).length;
  const lines = Object.entries(states).map(([state, count]) => {
    const part =
      state === "alike" && matching && matching < count ? `${formatNumber(matching)} of ` : "";
    return [state, `${part}${formatNumber(count)} ${STATE_WORDS[state]}`];
  });
  const isOutside = states.alike && !matching;
  const outcomes =
    lines.map(([, words]) => words).join(", ") + (isOutside ? ", outside the filter" : "");
  const words = `${cause.title.replaceAll("`", "")}, on ${platform}: ${outcomes}`;
  const otherwise = states.passed && !states.otherwise ? ".passed" : ".absent";
  const kind = states.alike ? `.failed.${cause.colour}` : otherwise;
  return drawPickableCell(
    kind + (isOutside ? ".outside" : ""),
    { name: `${cause.id} ${platform}`, words, listFailures },
    lines.map(([state, text]) => el(`div.state-${state}`, text)),
  );
}

function drawPlatformRow({ cause, matches }) {
  const label = el(
    "div.labels",
    drawBadge(cause),
    el("span", { title: cause.title }, drawProse(cause.title)),
  );
  const cells = report.platforms.map((_, index) => drawPlatformCell(cause, matches, index));
  return el("tr", el("th.side", { scope: "row" }, label), cells);
}

function drawPlatformsBody(causes, isFiltered) {
  const rows = el("tbody");
  const more = appendPaged(rows, PLATFORMS_KEY, causes, drawPlatformRow, 8);
  const names = report.platforms.map((name) => el("th.top", { scope: "col" }, name));
  const head = el("thead", el("tr", el("th.side"), names));
  const table = el(
    "table.matrix",
    { role: "grid", "aria-label": "Causes by platform" },
    head,
    rows,
  );
  const note =
    isFiltered && el("p.note", "Only failures follow the filter. The rest count the whole cause.");
  return [drawPickableTable(PLATFORMS_KEY, table), note, more];
}

function drawPlatformsCard({ causes, isFiltered }) {
  const drawn = causes.filter(({ cause }) => cause.states);
  if (!drawn.length) return null;
  const summary = [el("h3", "Causes by platform"), el("span.note", "how each cause's tests ended")];
  return drawFold(
    ".card.platforms",
    PLATFORMS_KEY,
    summary,
    () => drawPlatformsBody(drawn, isFiltered),
    true,
  );
}
