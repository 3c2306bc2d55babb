// The page: its theme, verdict, missing results and tables. The program starts at the end.

// Light or dark: the system's, unless the reader has chosen the other.
const THEME_KEY = "xputriage-theme";
const systemIsDark = matchMedia("(prefers-color-scheme: dark)");
let chosenTheme = tryStorage((storage) => storage.getItem(THEME_KEY));

function tryStorage(use) {
  try {
    return use(localStorage);
  } catch {
    // A sandboxed viewer has none, so the choice lasts only as long as the page.
    return null;
  }
}

function getSystemTheme() {
  return systemIsDark.matches ? "dark" : "light";
}

function applyTheme() {
  document.documentElement.dataset.theme = chosenTheme || getSystemTheme();
}

function switchTheme() {
  const other = document.documentElement.dataset.theme === "dark" ? "light" : "dark";
  chosenTheme = other === getSystemTheme() ? "" : other;
  tryStorage((storage) => storage.setItem(THEME_KEY, chosenTheme));
  applyTheme();
}

function followTheme() {
  systemIsDark.addEventListener("change", applyTheme);
  applyTheme();
}

function drawOutcomeBar(totals) {
  const failed = totals.failed + totals.errors;
  const parts = { failed, passed: totals.passed, skipped: totals.skipped + totals.xfailed };
  const bar = el("div.outcomes", { "aria-hidden": true });
  for (const [kind, count] of Object.entries(parts)) {
    if (count) bar.appendChild(el(`span.${kind}`)).style.flexGrow = count;
  }
  return bar;
}

function drawHeader() {
  const headline = report.headline[0].toUpperCase() + report.headline.slice(1);
  return el(
    "header",
    el("h1", report.verdict && el(`span.verdict.${report.verdict}`, report.verdict), " ", headline),
    drawButton("Switch theme", switchTheme),
    el("p.note", report.setting.join(" \u00b7 ")),
    report.totals?.total && drawOutcomeBar(report.totals),
  );
}

// No search hides these.
function drawMissingResults() {
  const entry = ([source, message]) => el("p", el("code", source), " ", drawProse(message));
  const list = drawPagedList("problems", report.problems, entry, 5);
  return report.problems.length && el("section.alert", el("h2", "Missing results"), list);
}

function drawTableFold({ title, header, pack }) {
  const cell = (value) => el("td", typeof value === "number" ? formatNumber(value) : value);
  return drawFold(".card", `table ${title}`, title, async () => {
    const rows = el("tbody");
    const more = appendPaged(
      rows,
      `table ${title}`,
      await unpack(pack),
      (row) => el("tr", row.map(cell)),
      50,
    );
    const head = el(
      "thead",
      el(
        "tr",
        header.map((name) => el("th", { scope: "col" }, name)),
      ),
    );
    return [el("div.scroll", el("table.rows", head, rows)), more];
  });
}

function drawSection(selector, title, entries) {
  return entries.length > 0 && el(`section${selector}`, el("h2", title), entries);
}

function drawFooter() {
  const keys = drawProse(" \u00b7 `/` search, `j` and `k` next and previous cause");
  return el("footer.note", `xputriage ${report.version}`, report.causes.length && keys);
}

const above = el("div");
const below = el("div");

// Runs at the start, and whenever a link or Back leads to another history entry.
function drawView() {
  const isReturn = loadView();
  fill(above, drawMissingResults(), drawDeadLinkNotice());
  if (report.causes.length) drawExplorer();
  fill(
    below,
    drawSection(".rechecks", "Re-checks", drawRechecks("page", report.rechecks)),
    drawSection(".tables", "This run", report.tables.map(drawTableFold)),
  );
  if (!isReturn) causeList.querySelector(".linked > summary")?.focus({ preventScroll: true });
  restorePlace();
  saveView();
}

followTheme();
const main = el("main", above, report.causes.length && startExplorer(), below);
document.getElementById("plain").replaceWith(drawHeader(), main, drawFooter());
watchPlace();
drawView();
addEventListener("popstate", drawView);
