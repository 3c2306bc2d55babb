// A table of cells that can be picked. The picked cell's failures open in a drawer, always in view.

const ARROWS = { ArrowUp: [-1, 0], ArrowDown: [1, 0], ArrowLeft: [0, -1], ArrowRight: [0, 1] };
// What each drawn cell stands for: `{name, words, numbers}`.
const cellContents = new WeakMap();

function pickableCell(selector, contents, ...children) {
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
  const { name, words, numbers } = cellContents.get(cell);
  cell.setAttribute("aria-selected", true);
  view.picked = { key, name };
  const drawer = el(
    "section.picked",
    { "aria-label": "Failures of the picked cell" },
    el("div.head", el("p", { "aria-live": "polite" }, words), button("Close", closeDrawer)),
    numbers.length && [failureList(`${key} ${name}`, numbers, true), copyIdsButton(numbers)],
  );
  cell.closest(".scroll").after(drawer);
}

function pick(key, cell) {
  closeDrawer();
  openDrawer(key, cell);
  cell.scrollIntoView({ block: "nearest", inline: "nearest" });
}

// Says so where columns lie beyond the edge, and keeps a focused cell clear of the fixed labels.
function watchWidth(scroller, table, hint) {
  new ResizeObserver(() => {
    hint.style.visibility = scroller.scrollWidth > scroller.clientWidth ? "visible" : "hidden";
    scroller.style.scrollPaddingLeft = `${table.querySelector("tbody th").offsetWidth + 4}px`;
    scroller.style.scrollPaddingTop = `${table.tHead.offsetHeight + 4}px`;
  }).observe(scroller);
}

// The table is one tab stop. Arrow keys move in it, and a click or Enter picks a cell.
function pickableTable(key, table) {
  const body = table.tBodies[0];
  let current = body.querySelector("td");
  current.tabIndex = 0;
  body.addEventListener("focusin", ({ target }) => {
    if (!cellContents.has(target)) return;
    current.tabIndex = -1;
    current = target;
    current.tabIndex = 0;
  });
  body.addEventListener("click", ({ target }) => target.closest("td") && pick(key, target.closest("td")));
  body.addEventListener("keydown", (event) => {
    const step = ARROWS[event.key];
    if (step) {
      const row = body.rows[current.parentElement.sectionRowIndex + step[0]];
      const next = row?.cells[current.cellIndex + step[1]];
      if (!cellContents.has(next)) return event.preventDefault();
      next.focus({ preventScroll: true });
      next.scrollIntoView({ block: "nearest", inline: "nearest" });
    } else if (event.key === "Enter" || event.key === " ") pick(key, current);
    else return;
    event.preventDefault();
  });
  const scroller = el("div.scroll", table);
  const hint = el("p.note.sideways", "Scroll sideways for more columns.");
  const holder = el("div.cells", hint, scroller);
  watchWidth(scroller, table, hint);
  const isPicked = (cell) => cellContents.get(cell).name === view.picked.name;
  const picked = view.picked?.key === key && [...body.querySelectorAll("td")].find(isPicked);
  if (picked) openDrawer(key, picked);
  return holder;
}
