// The labels of a grid's rows and columns.

const SHORT_VALUES = new Map([["True", "T"], ["False", "F"]]);
// A label longer than this for each cell under it is turned on its side.
const LETTERS_PER_CELL = 3;
const LONGEST_LABEL = 32;

// How many labels from `at` on agree down to `level`; 0 where `at` continues an earlier run.
function span(labels, at, level) {
  const same = (other) => labels[other]?.slice(0, level + 1).every((v, n) => v === labels[at][n]);
  if (same(at - 1)) return 0;
  let size = 1;
  while (same(at + size)) size += 1;
  return size;
}

// Returns a function that draws a row's labels as one cell, which stays put as the grid scrolls.
function rowLabeller(grid) {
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

function columnHeaders(grid, rowLabels) {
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
    return el("tr", el("th.side.name", el("div.labels", el("span", { title: name }, name))), cells);
  });
  const names = [el("th.side.name", rowLabels(grid.rowNames)), el("th", { colspan: grid.columns.length })];
  return el("thead", levels, grid.rowNames.length && el("tr", names));
}
