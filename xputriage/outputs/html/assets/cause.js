// One cause: a card that opens to its explanation, commands and tests, as far as they match.

const MOST_PLACES = 6;
const MOST_NAMED = 3;
const MOST_LINES = 6;

function drawHistory({ summary, counts }) {
  const most = Math.max(1, ...counts);
  const bars = counts.map((count) => {
    const bar = el(count ? "span" : "span.none", { title: formatCount(count, "failure") });
    bar.style.height = `${(100 * count) / most}%`;
    return bar;
  });
  const label = `Failures in each run, oldest first: ${counts.join(", ")}`;
  const chart = counts.length > 1 && el("span.bars", { role: "img", "aria-label": label }, bars);
  return el("div.history", chart, el("span", summary));
}

// The cause's own lines speak of all its failures. A part of them is counted by test, or by file.
function describeWhere(cause, matches) {
  if (matches.length === cause.size) return cause.rows.where ?? [""];
  const ids = listTestIds(matches);
  if (ids.length === 1) return ids;
  let counts = countValues(ids.map((id) => id.split("[")[0].split("::").at(-1)));
  if (counts.length > MOST_NAMED)
    counts = countValues(ids.map((id) => id.split("::")[0].split("/").at(-1)));
  const named = counts
    .slice(0, MOST_NAMED)
    .map(([place, count]) => `${place} (${formatNumber(count)})`);
  const rest = counts.length - named.length;
  return [named.join(", ") + (rest ? ` and ${formatNumber(rest)} more` : "")];
}

function drawStatusTag(matches) {
  const counts = new Map(countValues(matches.map((failure) => getField("status", failure))));
  const present = Object.keys(STATUS_WORDS).filter((status) => counts.has(status));
  const words = present.map(
    (status) => `${formatNumber(counts.get(status))} ${STATUS_WORDS[status]}`,
  );
  return drawTag(words.join(", "), present[0] === "known" ? "known" : "new");
}

function drawCauseSummary(cause, matches) {
  const partial = matches.length < cause.size;
  return [
    drawBadge(cause),
    el(
      "span.count",
      formatNumber(matches.length),
      partial && el("small", ` of ${formatNumber(cause.size)}`),
    ),
    el(
      "span.what",
      el("h3", drawProse(cause.title, markQuery)),
      el(
        "span.tags",
        cause === findLinkedCause() && drawTag("linked", "linked"),
        report.compared && drawStatusTag(matches),
        drawRecheckTags(cause.rechecks),
        cause.tags?.map((words) => drawTag(words)),
        drawTag(cause.rule ? cause.category : "no rule knows this error"),
      ),
      el("span.excerpt", markQuery(describeWhere(cause, matches)[0])),
      cause.rechecks?.map(({ answer }) => answer && el("span.excerpt", drawProse(answer))),
    ),
  ];
}

// The suites or devices of the failures, unless the run has only one.
function listPlaces(matches, name) {
  if (!PLACES.includes(name)) return null;
  const values = new Set(matches.map(FILTERS[name]));
  const rest =
    values.size > MOST_PLACES ? ` and ${formatNumber(values.size - MOST_PLACES)} more` : "";
  return [...values].slice(0, MOST_PLACES).join(", ") + rest;
}

// `12 tests, 24 failures, 3 with tracebacks`
function describeTests(matches, isFiltered) {
  const tests = listTestIds(matches).length;
  const traced = matches.filter((failure) => getField("traced", failure)).length;
  const parts = [
    formatCount(tests, isFiltered ? "matching test" : "test"),
    tests < matches.length && formatCount(matches.length, "failure"),
    traced && `${traced < matches.length ? `${formatNumber(traced)} ` : ""}with tracebacks`,
  ];
  return parts.filter(Boolean).join(", ");
}

// How the lines of a row are drawn, by its kind. `report.causeRows` lists the rows.
const LINE_DRAWERS = {
  text: (lines) => lines.map((line) => el("p", line)),
  prose: (lines) => lines.map((line) => el("p", drawProse(line))),
  code: (lines) => lines.map((line, index) => [index > 0 && ", ", el("code", line)]),
  link: (lines) => lines.map((url) => el("p", drawLink(url))),
  command: (lines) =>
    el(
      "div",
      lines.map((line) => drawCommand(line)),
    ),
};

// The rows that follow the filter or show more than lines, by key. Each gives its content by label.
const ROW_DRAWERS = {
  error: ({ label, lines }) => ({ [label]: lines && el("code.evidence", markQuery(lines[0])) }),
  where: ({ label, cause, matches }) => ({
    [label]: drawMarkedLines(`${cause.key} where`, describeWhere(cause, matches)),
  }),
  suites: ({ label, cause, matches }) => {
    // The row of platforms names the devices of the whole cause.
    const showsDevices = matches.length < cause.size || !cause.rows.platforms;
    return {
      [label]: listPlaces(matches, "suite"),
      Device: showsDevices && (listPlaces(matches, "device") ?? listPlaces(matches, "platform")),
    };
  },
  platforms: drawWholeCauseRow,
  reference: drawWholeCauseRow,
  first: ({ label, lines, cause }) => ({ [label]: drawMarkedLines(`${cause.key} first`, lines) }),
  next: ({ label, lines }) => ({
    [label]:
      lines &&
      el(
        "ul",
        lines.map((step) => el("li", drawProse(step))),
      ),
  }),
  rechecks: ({ label, cause }) => ({ [label]: drawRechecks(cause.key, cause.rechecks) }),
  suspects: ({ label, cause }) => ({ [label]: cause.suspects?.map(drawSuspect) }),
  history: ({ label, cause }) => ({ [label]: cause.history && drawHistory(cause.history) }),
  issues: ({ label, cause }) => ({ [label]: cause.issues?.map(drawIssue) }),
  facts: ({ cause }) => ({ Shared: drawFacts(cause.facts), Varying: drawFacts(cause.varying) }),
  run: ({ label, cause, matches }) => ({ [label]: drawExampleCommand(cause, matches) }),
};

function drawMarkedLines(key, lines) {
  return lines && drawPagedList(key, lines, (line) => el("p", markQuery(line)), MOST_LINES);
}

// A commit's subject is not prose: its backticks are its own.
function drawSuspect({ commit, subject, reason }) {
  return el(
    "div.suspect",
    el("p", el("code", { title: commit }, commit.slice(0, 10)), " ", subject),
    el("p.note", drawProse(reason)),
  );
}

function drawIssue([url, count]) {
  return el("p", drawLink(url), ` (${formatNumber(count)})`);
}

function drawWholeCauseRow({ label, lines, cause, matches }) {
  const note = matches.length < cause.size && el("span.note", " (the whole cause)");
  return { [label]: lines && [lines, note] };
}

// Draws either the rows that an open card shows, or those in its section of facts.
function drawCauseRows(cause, matches, isFolded) {
  const contents = {};
  for (const { key, label, kind } of report.causeRows.filter((row) => row.isFolded === isFolded)) {
    const lines = cause.rows[key];
    if (key in ROW_DRAWERS) {
      Object.assign(contents, ROW_DRAWERS[key]({ label, lines, cause, matches }));
    } else if (lines) {
      contents[label] = LINE_DRAWERS[kind](lines);
    }
  }
  return drawLabelledRows(contents);
}

function drawCauseBody(cause, matches, isFiltered) {
  const key = `${cause.key} tests`;
  const tests = () => [drawCopyIdsButton(matches), drawFailureList(key, matches)];
  const about = cause.rule ? "Facts, rule and sources" : "Facts";
  const grid = findGrid(matches);
  return [
    drawCauseRows(cause, matches, false),
    el(
      "div.folds",
      drawFold(".tests", key, describeTests(matches, isFiltered), tests, isFiltered),
      drawRunFold(cause, matches),
      drawFold(".about", `${cause.key} about`, about, () => drawCauseRows(cause, matches, true)),
      el(
        "span.actions",
        grid && drawButton("Show grid", () => revealGrid(grid, matches)),
        drawCopyLinkButton(cause),
      ),
    ),
  ];
}

function drawCause(cause, matches, isFiltered, open) {
  const body = () => drawCauseBody(cause, matches, isFiltered);
  const card = drawFold(
    `.cause.${cause.colour}`,
    cause.key,
    drawCauseSummary(cause, matches),
    body,
    open,
  );
  card.classList.toggle("excused", Boolean(cause.excused));
  card.classList.toggle("linked", cause === findLinkedCause());
  return card;
}

function drawRecheckTags(rechecks = []) {
  const words = (check) =>
    `re-check ${check.outcome}${check.elsewhere ? " on another device" : ""}`;
  const colours = new Map(rechecks.map((recheck) => [words(recheck), recheck.colour]));
  return [...colours].map(([text, colour]) => drawTag(text, colour));
}

function drawRecheck(recheck, key) {
  const tag = drawTag(recheck.outcome, recheck.colour);
  const drawTest = (id) => el("p.note", "For ", el("code", id));
  const folded = (label, text, kind) =>
    text && drawFold("", `${key} ${label}`, label, () => drawBlock(text, kind));
  return el(
    "div.recheck",
    el("p", tag, " ", el("code", recheck.probe), " ", el("span.note", recheck.setting)),
    recheck.answer && el("p.answer", drawProse(recheck.answer)),
    el("p", drawProse([recheck.detail, recheck.advice].filter(Boolean).join(" "))),
    recheck.patch && drawBlock(recheck.patch),
    drawFacts(recheck.facts),
    recheck.tests && drawPagedList(`${key} tests`, recheck.tests, drawTest, MOST_NAMED),
    folded("Stand-alone script", recheck.script, ".script"),
    folded("Standard error", recheck.stderr, ".long"),
  );
}

function drawRechecks(key, rechecks = []) {
  return rechecks.map((recheck, index) => drawRecheck(recheck, `${key} re-check ${index}`));
}
