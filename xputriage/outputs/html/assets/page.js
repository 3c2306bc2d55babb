// The page: verdict, missing results, the explorer and the tables.

function outcomeBar(totals) {
  const failed = totals.failed + totals.errors;
  const parts = { failed, passed: totals.passed, skipped: totals.skipped + totals.xfailed };
  const bar = el("div.outcomes", { "aria-hidden": true });
  for (const [kind, count] of Object.entries(parts)) {
    if (count) bar.appendChild(el(`span.${kind}`)).style.flexGrow = count;
  }
  return bar;
}

function header() {
  const headline = report.headline[0].toUpperCase() + report.headline.slice(1);
  return el(
    "header",
    el("h1", report.verdict && el(`span.verdict.${report.verdict}`, report.verdict), " ", headline),
    button("Switch theme", switchTheme),
    el("p.note", report.setting.join(" \u00b7 ")),
    report.totals?.total && outcomeBar(report.totals),
  );
}

// No search hides these.
function missingResults() {
  const entry = ([source, message]) => el("p", el("code", source), " ", prose(message));
  const list = pagedList("problems", report.problems, entry, 5);
  return report.problems.length && el("section.alert", el("h2", "Missing results"), list);
}

function tableFold({ title, header, pack }) {
  const cell = (value) => el("td", typeof value === "number" ? number(value) : value);
  return fold(".card", `table ${title}`, title, async () => {
    const rows = el("tbody");
    const more = paged(rows, `table ${title}`, await unpack(pack), (row) => el("tr", row.map(cell)), 50);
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

const above = el("div");
const below = el("div");

// Runs at the start, and whenever a link or Back leads to another history entry.
function drawView() {
  const isReturn = loadView();
  fill(above, missingResults(), deadLinkNotice());
  if (report.causes.length) drawExplorer();
  fill(
    below,
    section(".rechecks", "Re-checks", recheckEntries("page", report.rechecks)),
    section(".tables", "This run", report.tables.map(tableFold)),
  );
  if (!isReturn) causeList.querySelector(".linked > summary")?.focus({ preventScroll: true });
  restoreScroll();
  saveView();
}

followTheme();
const main = el("main", above, report.causes.length && explorer(), below);
document.getElementById("plain").replaceWith(header(), main, footer());
drawView();
watchScroll();
addEventListener("popstate", drawView);
