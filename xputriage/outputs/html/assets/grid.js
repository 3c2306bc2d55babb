// A parametrized test as a table of cells, coloured by cause.

// One failure among many passes must still show.
const LEAST_STRIPE = 0.25;

for (const grid of report.grids) {
  grid.key = `grid ${grid.scope} ${grid.test} ${grid.cases}`;
  grid.failures = new Set(grid.cells.flat().flatMap((cell) => cell?.failures ?? []));
}

// The first grid that draws any of these failures.
function findGrid(numbers) {
  return report.grids.find((grid) => numbers.some((failure) => grid.failures.has(failure)));
}

function countByCause(numbers) {
  return countValues(numbers.map((failure) => causeByFailure[failure]));
}

// What the filter leaves of a cell. `others` failed in the chosen places, but do not match.
function filterCell(cell, ranks) {
  if (!cell) return null;
  const count = (byPlace) =>
    sum(Object.entries(byPlace).map(([index, n]) => (isChosenPlace(report.places[index]) ? n : 0)));
  const here = cell.failures.filter((failure) => isChosenPlace(getPlace(failure)));
  return {
    failures: here.filter((failure) => ranks.has(failure)),
    others: here.filter((failure) => !ranks.has(failure)),
    passed: count(cell.passed),
    skipped: count(cell.skipped),
  };
}

function countCases(cell) {
  return cell ? cell.failures.length + cell.others.length + cell.passed + cell.skipped : 0;
}

function describeCell(cell) {
  if (!cell) return "not in the input";
  const results = [
    ...countByCause(cell.failures).map(
      ([cause, count]) => `${formatNumber(count)} failed (${cause.letter})`,
    ),
    cell.others.length && `${formatNumber(cell.others.length)} failed outside the filter`,
    cell.passed && `${formatNumber(cell.passed)} passed`,
    cell.skipped && `${formatNumber(cell.skipped)} skipped or xfailed`,
  ];
  return results.filter(Boolean).join(", ") || "outside the filter";
}

function drawGridCell(grid, row, column, cell) {
  const values = [...grid.rows[row], ...grid.columns[column]];
  const name = [...grid.rowNames, ...grid.columnNames].map(
    (parameter, index) => `${parameter} = ${values[index]}`,
  );
  const words = `${name.join(", ")}: ${describeCell(cell)}`;
  const node = drawPickableCell("", {
    name: name.join(", "),
    words,
    listFailures: () => (cell ? [...cell.failures, ...cell.others] : []),
  });
  // A failure that does not match is faded, and never drawn as a pass.
  const causes = countByCause(cell?.failures.length ? cell.failures : (cell?.others ?? []));
  if (!causes.length) {
    if (!cell) node.className = "absent";
    else if (cell.passed) node.className = "passed";
    else if (cell.skipped) node.className = "skipped";
    return node;
  }
  node.className = `failed ${causes[0][0].colour}${cell.failures.length ? "" : " faded"}`;
  const stripes = causes.map(([cause, count]) => [`var(--${cause.colour})`, count]);
  if (cell.passed) stripes.push(["var(--cell-passed)", cell.passed]);
  if (stripes.length > 1) node.style.background = makeStripes(stripes);
  else if (causes[0][0].letter.length < 3) node.textContent = causes[0][0].letter;
  return node;
}

function makeStripes(stripes) {
  const cases = sum(stripes.map(([, count]) => count));
  const widths = stripes.map(([, count]) => Math.max(count / cases, LEAST_STRIPE));
  const edge = (index) => `${(100 * sum(widths.slice(0, index))) / sum(widths)}%`;
  const stops = stripes.map(([colour], index) => `${colour} ${edge(index)} ${edge(index + 1)}`);
  return `linear-gradient(to right, ${stops.join(", ")})`;
}

function drawGridLegend(cells) {
  const total = (key) => sum(cells.map((cell) => cell?.[key] ?? 0));
  const others = sum(cells.map((cell) => cell?.others.length ?? 0));
  const causes = countByCause(cells.flatMap((cell) => cell?.failures ?? []));
  const key = (kind, words) => el("li", el(`span.badge.${kind}`), words);
  const entry = ([cause, count]) =>
    el(
      "li.wide",
      drawBadge(cause),
      el("b", formatNumber(count)),
      el("span", drawProse(cause.title)),
    );
  return el(
    "ul.legend",
    causes.slice(0, COLOURS).map(entry),
    causes.length > COLOURS &&
      el("li.wide", `and ${formatCount(causes.length - COLOURS, "more cause")}`),
    others && key("c7.faded", `${formatNumber(others)} failed outside the filter`),
    total("passed") && key("passed", `${formatNumber(total("passed"))} passed`),
    total("skipped") && key("skipped", `${formatNumber(total("skipped"))} skipped or xfailed`),
    cells.includes(null) && key("absent", "not in the input"),
  );
}

function drawGridNotes(grid, cells) {
  const sizes = cells.map(countCases);
  const most = Math.max(...sizes);
  const held = `${sizes.every((size) => !size || size === most) ? "" : "up to "}${formatNumber(most)}`;
  const folded = grid.folded.length ? `, whatever their ${grid.folded.join(", ")}` : "";
  const fixed = grid.fixed.map(([name, value]) => `${name}\u00a0=\u00a0${value}`).join(", ");
  const leftOut = grid.failingRowsLeftOut
    ? `${formatNumber(grid.failingRowsLeftOut)} of them`
    : "none";
  const notes = [
    fixed && `In every case, ${fixed}.`,
    (most > 1 || folded) && `A cell holds ${held} cases${folded}.`,
    grid.rowsLeftOut &&
      `Not drawn: ${formatCount(grid.rowsLeftOut, "row")}, ${leftOut} with failures.`,
    grid.unnamed && "With --root, the fields take their names from the test's source.",
  ];
  return el("p.note", notes.filter(Boolean).join(" "));
}

// The grid without the rows and columns that have no case in the chosen places.
function filterGrid(grid, ranks) {
  const cells = grid.cells.map((row) => row.map((cell) => filterCell(cell, ranks)));
  const isRowKept = (_, row) => cells[row].some(countCases);
  const isColumnKept = (_, column) => cells.some((row) => countCases(row[column]));
  return {
    ...grid,
    rows: grid.rows.filter(isRowKept),
    columns: grid.columns.filter(isColumnKept),
    cells: cells.filter(isRowKept).map((row) => row.filter(isColumnKept)),
  };
}

function drawGridBody(grid) {
  const { cells } = grid;
  const rowLabels = makeRowLabeller(grid);
  const rows = grid.rows.map((values, row) => {
    const labels = rowLabels(values, (level) => !measureSpan(grid.rows, row, level));
    const drawn = cells[row].map((cell, column) => drawGridCell(grid, row, column, cell));
    return el("tr", el("th.side", { scope: "row" }, labels), drawn);
  });
  const attributes = { role: "grid", "aria-label": `Cases of ${grid.test}` };
  const table = el("table.grid", attributes, drawColumnHeaders(grid, rowLabels), el("tbody", rows));
  return [
    drawPickableTable(grid.key, table),
    drawGridLegend(cells.flat()),
    drawGridNotes(grid, cells.flat()),
  ];
}

function drawGridCard(grid, ranks, open) {
  const about = [formatCount(grid.cases, "case"), grid.scope].filter(Boolean).join(" in ");
  const summary = [el("h3", grid.test), el("span.note", about)];
  const body = () => drawGridBody(filterGrid(grid, ranks));
  grid.node = drawFold(".card", grid.key, summary, body, open);
  return grid.node;
}

const SHORT_VALUES = new Map([
  ["True", "T"],
  ["False", "F"],
]);
// A label longer than this for each cell under it is turned on its side.
const LETTERS_PER_CELL = 3;
const LONGEST_LABEL = 32;

// How many labels from `index` on agree down to `level`; 0 where `index` continues an earlier run.
function measureSpan(labels, index, level) {
  const same = (other) =>
    labels[other]?.slice(0, level + 1).every((v, n) => v === labels[index][n]);
  if (same(index - 1)) return 0;
  let size = 1;
  while (same(index + size)) size += 1;
  return size;
}

// Returns a function that draws a row's labels as one cell, which stays put as the grid scrolls.
function makeRowLabeller(grid) {
  const widths = grid.rowNames.map((name, level) => {
    const lengths = [name, ...grid.rows.map((values) => values[level])].map((text) => text.length);
    return Math.min(LONGEST_LABEL, Math.max(...lengths));
  });
  return (values, isRepeated = () => false) => {
    const labels = values.map((value, level) => {
      const label = el(isRepeated(level) ? "span.repeated" : "span", { title: value }, value);
      label.style.width = `${widths[level]}ch`;
      return label;
    });
    return el("div.labels", labels);
  };
}

function drawColumnHeaders(grid, rowLabels) {
  const levels = grid.columnNames.map((name, level) => {
    const labels = grid.columns
      .map((values, index) => ({
        value: values[level],
        size: measureSpan(grid.columns, index, level),
      }))
      .filter(({ size }) => size);
    const text = (value) => SHORT_VALUES.get(value) ?? value;
    const turned = labels.some(({ value, size }) => text(value).length > LETTERS_PER_CELL * size);
    const cells = labels.map(({ value, size }) =>
      el(
        turned ? "th.top.turned" : "th.top",
        { colspan: size, scope: "col", title: value },
        el("span", text(value)),
      ),
    );
    return el("tr", el("th.side.name", el("div.labels", el("span", { title: name }, name))), cells);
  });
  const names = [
    el("th.side.name", rowLabels(grid.rowNames)),
    el("th", { colspan: grid.columns.length }),
  ];
  return el("thead", levels, grid.rowNames.length && el("tr", names));
}
