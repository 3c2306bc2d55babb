// A parametrized test as a table of cells, coloured by cause.

// One failure among many passes must still show.
const LEAST_STRIPE = 0.25;

for (const grid of report.grids) {
  grid.key = `grid ${grid.scope} ${grid.test} ${grid.cases}`;
  grid.failures = new Set(grid.cells.flat().flatMap((cell) => cell?.failures ?? []));
}

// The first grid that draws any of these failures.
function gridOf(numbers) {
  return report.grids.find((grid) => numbers.some((failure) => grid.failures.has(failure)));
}

function causeCounts(numbers) {
  return tally(numbers.map((failure) => causeOf[failure]));
}

// What the filter leaves of a cell. `others` failed in the chosen places, but do not match.
function filteredCell(cell, ranks) {
  if (!cell) return null;
  const count = (byPlace) =>
    sum(Object.entries(byPlace).map(([at, n]) => (isChosenPlace(report.places[at]) ? n : 0)));
  const here = cell.failures.filter((failure) => isChosenPlace(placeOf(failure)));
  return {
    failures: here.filter((failure) => ranks.has(failure)),
    others: here.filter((failure) => !ranks.has(failure)),
    passed: count(cell.passed),
    skipped: count(cell.skipped),
  };
}

function casesIn(cell) {
  return cell ? cell.failures.length + cell.others.length + cell.passed + cell.skipped : 0;
}

function cellResults(cell) {
  if (!cell) return "not in the input";
  const results = [
    ...causeCounts(cell.failures).map(([cause, count]) => `${number(count)} failed (${cause.letter})`),
    cell.others.length && `${number(cell.others.length)} failed outside the filter`,
    cell.passed && `${number(cell.passed)} passed`,
    cell.skipped && `${number(cell.skipped)} skipped or xfailed`,
  ];
  return results.filter(Boolean).join(", ") || "outside the filter";
}

function gridCell(grid, row, column, cell) {
  const values = [...grid.rows[row], ...grid.columns[column]];
  const name = [...grid.rowNames, ...grid.columnNames].map((each, at) => `${each} = ${values[at]}`);
  const words = `${name.join(", ")}: ${cellResults(cell)}`;
  const node = pickableCell("", { name: name.join(", "), words, numbers: cell?.failures ?? [] });
  // A failure that does not match is faded, and never drawn as a pass.
  const causes = causeCounts(cell?.failures.length ? cell.failures : (cell?.others ?? []));
  if (!causes.length) {
    node.className = cell?.passed ? "passed" : cell?.skipped ? "skipped" : cell ? "" : "absent";
    return node;
  }
  node.className = `failed ${causes[0][0].colour}${cell.failures.length ? "" : " faded"}`;
  const stripes = causes.map(([cause, count]) => [`var(--${cause.colour})`, count]);
  if (cell.passed) stripes.push(["var(--cell-passed)", cell.passed]);
  if (stripes.length > 1) node.style.background = striped(stripes);
  else if (causes[0][0].letter.length < 3) node.textContent = causes[0][0].letter;
  return node;
}

function striped(stripes) {
  const cases = sum(stripes.map(([, count]) => count));
  const widths = stripes.map(([, count]) => Math.max(count / cases, LEAST_STRIPE));
  const edge = (at) => `${(100 * sum(widths.slice(0, at))) / sum(widths)}%`;
  const stops = stripes.map(([colour], at) => `${colour} ${edge(at)} ${edge(at + 1)}`);
  return `linear-gradient(to right, ${stops.join(", ")})`;
}

function gridLegend(cells) {
  const total = (key) => sum(cells.map((cell) => cell?.[key] ?? 0));
  const others = sum(cells.map((cell) => cell?.others.length ?? 0));
  const causes = causeCounts(cells.flatMap((cell) => cell?.failures ?? []));
  const key = (kind, words) => el("li", el(`span.badge.${kind}`), words);
  const entry = ([cause, count]) =>
    el("li.wide", badge(cause), el("b", number(count)), el("span", prose(cause.title)));
  return el(
    "ul.legend",
    causes.slice(0, COLOURS).map(entry),
    causes.length > COLOURS && el("li.wide", `and ${counted(causes.length - COLOURS, "more cause")}`),
    others && key("c7.faded", `${number(others)} failed outside the filter`),
    total("passed") && key("passed", `${number(total("passed"))} passed`),
    total("skipped") && key("skipped", `${number(total("skipped"))} skipped or xfailed`),
    cells.includes(null) && key("absent", "not in the input"),
  );
}

function gridNotes(grid, cells) {
  const sizes = cells.map(casesIn);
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

function gridBody(grid, ranks) {
  const cells = grid.cells.map((row) => row.map((cell) => filteredCell(cell, ranks)));
  const rowLabels = rowLabeller(grid);
  const rows = grid.rows.map((values, r) => {
    const labels = rowLabels(values, (level) => !span(grid.rows, r, level));
    const drawn = cells[r].map((cell, c) => gridCell(grid, r, c, cell));
    return el("tr", el("th.side", { scope: "row" }, labels), drawn);
  });
  const attributes = { role: "grid", "aria-label": `Cases of ${grid.test}` };
  const table = el("table.grid", attributes, columnHeaders(grid, rowLabels), el("tbody", rows));
  return [pickableTable(grid.key, table), gridLegend(cells.flat()), gridNotes(grid, cells.flat())];
}

function gridCard(grid, ranks, open) {
  const about = [counted(grid.cases, "case"), grid.scope].filter(Boolean).join(" in ");
  const summary = [el("h3", grid.test), el("span.note", about)];
  grid.node = fold(".card", grid.key, summary, () => gridBody(grid, ranks), open);
  return grid.node;
}
