// The page: verdict, missing results, search, causes, grids and tables.

const OPEN_CAUSES = 3;
const OPEN_GRIDS = 2;

function outcomeBar(totals) {
  const failed = totals.failed + totals.errors;
  const parts = { failed, passed: totals.passed, skipped: totals.skipped + totals.xfailed };
  const bar = el("div.outcomes", { "aria-hidden": true });
  for (const [kind, count] of Object.entries(parts)) {
    if (count) bar.appendChild(el(`span.${kind}`)).style.flexGrow = count;
  }
  return bar;
}

function switchTheme() {
  const root = document.documentElement;
  root.dataset.theme = root.dataset.theme === "dark" ? "light" : "dark";
}

function followSystemTheme() {
  const dark = matchMedia("(prefers-color-scheme: dark)");
  const follow = () => (document.documentElement.dataset.theme = dark.matches ? "dark" : "light");
  dark.addEventListener("change", follow);
  follow();
}

function header() {
  const headline = report.headline[0].toUpperCase() + report.headline.slice(1);
  return el(
    "header",
    el("h1", report.verdict && el(`span.verdict.${report.verdict}`, report.verdict), " ", headline),
    el("button", { type: "button", onclick: switchTheme }, "Switch theme"),
    el("p.note", report.setting.join(" \u00b7 ")),
    report.totals?.total && outcomeBar(report.totals),
  );
}

// No search hides these.
function missingResults() {
  const entry = ([source, message]) => el("p", el("code", source), " ", prose(message));
  return el("section.alert", el("h2", "Missing results"), pagedList(report.problems, entry, 5));
}

function filterMenus() {
  return Object.entries(FILTERS).flatMap(([name, valueOf]) => {
    const values = [...new Set(causeOf.map((_, failure) => valueOf(failure)))].sort();
    const options = [`Any ${name}`, ...values].map((value) => el("option", value));
    const node = el("select", { "aria-label": `Filter by ${name}` }, options);
    return values.length > 1 ? [{ name, values, node }] : [];
  });
}

// A link such as report.html#CAUSE puts that cause first.
function linkedCause() {
  return location.hash && report.causes.find((cause) => anchor(cause) === location.hash);
}

function explorer() {
  const words = "Search tests, errors and causes";
  const search = el("input", { type: "search", placeholder: `${words}  ( / )`, "aria-label": words });
  const menus = filterMenus();
  const tally = el("span.note", { role: "status" });
  const causes = el("section.causes", { "aria-label": "Causes" });
  const grids = report.grids.map((grid, at) => gridCard(grid, !at || (at < OPEN_GRIDS && grid.mixed)));

  function draw() {
    const chosen = menus
      .filter(({ node }) => node.selectedIndex > 0)
      .map(({ name, values, node }) => [name, values[node.selectedIndex - 1]]);
    const tests = testsFor(search.value, chosen);
    const matches = (failure) => tests.every((test) => test(failure));
    const linked = linkedCause();
    const found = report.causes
      .map((cause) => [cause, cause.failures.filter(matches)])
      .filter(([, numbers]) => numbers.length)
      .sort(([a], [b]) => (b === linked) - (a === linked));
    const filtered = tests.length > 0;
    const card = ([cause, numbers], at) => {
      const open = cause === linked || (at < OPEN_CAUSES && (filtered || !cause.excused));
      return causeCard(cause, numbers, filtered, open);
    };
    fill(causes, found.length ? pagedList(found, card, 40) : el("p.empty", "No failure matches."));
    const count = found.reduce((sum, [, numbers]) => sum + numbers.length, 0);
    fill(tally, filtered && `${number(count)} of ${counted(causeOf.length, "failure")}`);
    for (const grid of grids) grid.fade(matches);
  }

  for (const node of [search, ...menus.map((menu) => menu.node)]) node.addEventListener("input", draw);
  addEventListener("hashchange", () => {
    draw();
    causes.querySelector("summary")?.focus();
  });
  addEventListener("keydown", (event) => shortcut(event, search));
  draw();
  const pictures = grids.map((grid) => grid.node);
  return [
    el("div.toolbar", { role: "search" }, search, menus.map((menu) => menu.node), tally),
    el(
      grids.length ? "div.columns" : "div",
      causes,
      grids.length && el("section.grids", { "aria-label": "Parameter grids" }, pictures),
    ),
  ];
}

function shortcut(event, search) {
  if (event.ctrlKey || event.metaKey || event.altKey || event.target.matches?.("input, select")) return;
  if (event.key === "/") {
    event.preventDefault();
    search.focus();
    search.select();
  } else if (event.key === "j" || event.key === "k") {
    const cards = [...document.querySelectorAll(".cause")];
    const at = cards.indexOf(document.activeElement.closest(".cause"));
    cards[at < 0 ? 0 : at + (event.key === "j" ? 1 : -1)]?.firstChild.focus();
  }
}

function tableFold({ title, header, pack }) {
  const cell = (value) => el("td", typeof value === "number" ? number(value) : value);
  return fold(".card", title, async () => {
    const rows = el("tbody");
    const more = paged(rows, await unpack(pack), (row) => el("tr", row.map(cell)), 50);
    const head = el("thead", el("tr", header.map((name) => el("th", { scope: "col" }, name))));
    return [el("div.scroll", el("table.rows", head, rows)), more];
  });
}

function section(selector, title, entries) {
  return entries.length > 0 && el(`section${selector}`, el("h2", title), entries);
}

function footer() {
  const keys = prose(" \u00b7 `/` search, `j` and `k` next and previous cause");
  return el("footer.note", `xputriage ${report.version}`, report.causes.length && keys);
}

followSystemTheme();
document.getElementById("plain").replaceWith(
  ...nodes([
    header(),
    el(
      "main",
      report.problems.length && missingResults(),
      report.causes.length && explorer(),
      section(".rechecks", "Re-checks", report.rechecks.map(recheckEntry)),
      section(".tables", "This run", report.tables.map(tableFold)),
    ),
    footer(),
  ]),
);
