// A parametrized test as a table of cells, coloured by cause.

const ARROWS = { ArrowUp: [-1, 0], ArrowDown: [1, 0], ArrowLeft: [0, -1], ArrowRight: [0, 1] };
const SHORT_VALUES = new Map([["True", "T"], ["False", "F"]]);
// A label longer than this for each cell under it is turned on its side.
const LETTERS_PER_CELL = 3;
// One failure among many passes must still show.
const LEAST_STRIPE = 0.25;

function causeCounts(numbers) {
  const counts = new Map();
  for (const failure of numbers) counts.set(causeOf[failure], (counts.get(causeOf[failure]) ?? 0) + 1);
  return [...counts].sort((a, b) => b[1] - a[1]);
}

// How many labels from `at` on agree down to `level`; 0 where `at` continues an earlier run.
function span(labels, at, level) {
  const same = (other) => labels[other]?.slice(0, level + 1).every((v, n) => v === labels[at][n]);
  if (same(at - 1)) return 0;
  let size = 1;
  while (same(at + size)) size += 1;
  return size;
}

function columnHeaders(grid) {
  const corner = Math.max(1, grid.rowNames.length);
  const levels = grid.columnNames.map((name, level) => {
    const labels = grid.columns
      .map((values, at) => ({ value: values[level], size: span(grid.columns, at, level) }))
      .filter(({ size }) => size);
    const text = (value) => SHORT_VALUES.get(value) ?? value;
    const turned = labels.some(({ value, size }) => text(value).length > LETTERS_PER_CELL * size);
    const cells = labels.map(({ value, size }) =>
      el(turned ? "th.top.turned" : "th.top", { colspan: size, scope: "col", title: value },
        el("span", text(value))),
    );
    return el("tr", el("th.name", { colspan: corner }, name), cells);
  });
  const names = grid.rowNames.length > 0 && el("tr", grid.rowNames.map((name) => el("th.name", name)));
  return el("thead", levels, names);
}

function cellWords(grid, row, column) {
  const cell = grid.cells[row][column];
  const values = [...grid.rows[row], ...grid.columns[column]];
  const place = [...grid.rowNames, ...grid.columnNames].map((name, at) => `${name} = ${values[at]}`);
  const results = cell && [
    ...causeCounts(cell.failures).map(([cause, count]) => `${number(count)} failed (${cause.letter})`),
    cell.passed && `${number(cell.passed)} passed`,
    cell.skipped && `${number(cell.skipped)} skipped or xfailed`,
  ];
  return `${place.join(", ")}: ${results?.filter(Boolean).join(", ") || "not in the input"}`;
}

function gridCell(grid, row, column) {
  const cell = grid.cells[row][column];
  const words = cellWords(grid, row, column);
  const node = el("td", { tabindex: -1, title: words, "aria-label": words });
  if (!cell?.failures.length) {
    node.className = cell?.passed ? "passed" : cell?.skipped ? "skipped" : "absent";
    return node;
  }
  const causes = causeCounts(cell.failures);
  node.className = `failed ${causes[0][0].colour}`;
  const stripes = causes.map(([cause, count]) => [`var(--${cause.colour})`, count]);
  if (cell.passed) stripes.push(["var(--cell-passed)", cell.passed]);
  if (stripes.length > 1) node.style.background = striped(stripes);
  else if (causes[0][0].letter.length < 3) node.textContent = causes[0][0].letter;
  return node;
}

function striped(stripes) {
  const sum = (numbers) => numbers.reduce((a, b) => a + b, 0);
  const cases = sum(stripes.map(([, count]) => count));
  const widths = stripes.map(([, count]) => Math.max(count / cases, LEAST_STRIPE));
  const edge = (at) => `${(100 * sum(widths.slice(0, at))) / sum(widths)}%`;
  const stops = stripes.map(([colour], at) => `${colour} ${edge(at)} ${edge(at + 1)}`);
  return `linear-gradient(to right, ${stops.join(", ")})`;
}

function gridLegend(grid) {
  const cells = grid.cells.flat();
  const total = (key) => cells.reduce((count, cell) => count + (cell?.[key] ?? 0), 0);
  const causes = causeCounts(cells.flatMap((cell) => cell?.failures ?? []));
  const key = (kind, words) => el("li", el(`span.badge.${kind}`), words);
  const entry = ([cause, count]) =>
    el("li.wide", badge(cause), el("b", number(count)), el("span", prose(cause.title)));
  return el(
    "ul.legend",
    causes.slice(0, COLOURS).map(entry),
    causes.length > COLOURS && el("li.wide", `and ${counted(causes.length - COLOURS, "more cause")}`),
    total("passed") && key("passed", `${number(total("passed"))} passed`),
    total("skipped") && key("skipped", `${number(total("skipped"))} skipped or xfailed`),
    cells.includes(null) && key("absent", "not in the input"),
  );
}

function gridNotes(grid) {
  const sizes = grid.cells.flat().map((c) => (c ? c.failures.length + c.passed + c.skipped : 0));
  const most = Math.max(...sizes);
  const held = `${sizes.every((size) => !size || size === most) ? "" : "up to "}${number(most)}`;
  const folded = grid.folded.length ? `, whatever their ${grid.folded.join(", ")}` : "";
  const fixed = grid.fixed.map(([name, value]) => `${name}\u00a0=\u00a0${value}`).join(", ");
  const leftOut = grid.failingRowsLeftOut ? `${number(grid.failingRowsLeftOut)} of them` : "none";
  const notes = [
    fixed && `In every case, ${fixed}.`,
    (most > 1 || folded) && `A cell holds ${held} cases${folded}.`,
    grid.rowsLeftOut && `Not drawn: ${counted(grid.rowsLeftOut, "row")}, ${leftOut} with failures.`,
    grid.unnamed && "With --root, the fields take their names from the test's source.",
  ];
  return el("p.note", notes.filter(Boolean).join(" "));
}

// The grid is one tab stop. Arrow keys move in it, and a click or Enter lists a cell's failures.
function navigate(grid, cells, picked) {
  let current = cells[0][0];
  current.tabIndex = 0;
  cells.forEach((row, r) =>
    row.forEach((node, c) => {
      function pick() {
        const numbers = grid.cells[r][c]?.failures ?? [];
        fill(picked, el("p", cellWords(grid, r, c)), numbers.length && failureList(numbers, true));
      }
      node.addEventListener("click", pick);
      node.addEventListener("focus", () => {
        current.tabIndex = -1;
        current = node;
        current.tabIndex = 0;
      });
      node.addEventListener("keydown", (event) => {
        const step = ARROWS[event.key];
        if (step) cells[r + step[0]]?.[c + step[1]]?.focus();
        else if (event.key === "Enter" || event.key === " ") pick();
        else return;
        event.preventDefault();
      });
    }),
  );
}

// Returns the grid's element, and a function that fades the cells that a search rules out.
function gridCard(grid, open) {
  let cells = [];
  let matches = () => true;
  function fade(test = matches) {
    matches = test;
    cells.forEach((row, r) =>
      row.forEach((node, c) => {
        const numbers = grid.cells[r][c]?.failures ?? [];
        node.classList.toggle("faded", numbers.length > 0 && !numbers.some(matches));
      }),
    );
  }
  function body() {
    cells = grid.rows.map((_, r) => grid.columns.map((_, c) => gridCell(grid, r, c)));
    const rows = grid.rows.map((values, r) => {
      const labels = values.map((value, level) =>
        el(span(grid.rows, r, level) ? "th" : "th.repeated", { scope: "row", title: value }, value),
      );
      return el("tr", labels.length ? labels : el("th"), cells[r]);
    });
    const picked = el("div.picked", { "aria-live": "polite" });
    navigate(grid, cells, picked);
    fade();
    const attributes = { role: "grid", "aria-label": `Cases of ${grid.test}` };
    const table = el("table.grid", attributes, columnHeaders(grid), el("tbody", rows));
    return [el("div.scroll", table), gridLegend(grid), gridNotes(grid), picked];
  }
  const about = [counted(grid.cases, "case"), grid.scope].filter(Boolean).join(" in ");
  return { node: fold(".card", [el("h3", grid.test), el("span.note", about)], body, open), fade };
}
