// One cause: a card that opens to its explanation, commands and tests, as far as they match.

const MOST_PLACES = 6;
const MOST_NAMED = 3;

function historyEntry({ summary, counts }) {
  const most = Math.max(1, ...counts);
  const bars = counts.map((count) => {
    const bar = el(count ? "span" : "span.none", { title: counted(count, "failure") });
    bar.style.height = `${(100 * count) / most}%`;
    return bar;
  });
  const label = `Failures in each run, oldest first: ${counts.join(", ")}`;
  const chart = counts.length > 1 && el("span.bars", { role: "img", "aria-label": label }, bars);
  return el("div.history", chart, el("span", summary));
}

// The cause's own lines speak of all its failures. A part of them is counted by test, or by file.
function where(cause, matches) {
  if (matches.length === cause.size) return cause.where;
  const ids = testIds(matches);
  if (ids.length === 1) return ids;
  let counts = tally(ids.map((id) => id.split("[")[0].split("::").at(-1)));
  if (counts.length > MOST_NAMED) counts = tally(ids.map((id) => id.split("::")[0].split("/").at(-1)));
  const named = counts.slice(0, MOST_NAMED).map(([place, count]) => `${place} (${number(count)})`);
  const rest = counts.length - named.length;
  return [named.join(", ") + (rest ? ` and ${number(rest)} more` : "")];
}

function statusTag(matches) {
  const counts = new Map(tally(matches.map((failure) => field("status", failure))));
  const present = Object.keys(STATUS_WORDS).filter((status) => counts.has(status));
  const words = present.map((status) => `${number(counts.get(status))} ${STATUS_WORDS[status]}`);
  return tag(words.join(", "), present[0] === "known" ? "known" : "new");
}

function causeSummary(cause, matches) {
  const partial = matches.length < cause.size;
  return [
    badge(cause),
    el("span.count", number(matches.length), partial && el("small", ` of ${number(cause.size)}`)),
    el(
      "span.what",
      el("h3", prose(cause.title, marked)),
      el(
        "span.tags",
        cause === linkedCause() && tag("linked", "linked"),
        report.compared && statusTag(matches),
        recheckTags(cause.rechecks),
        cause.tags?.map((words) => tag(words)),
        tag(cause.rule ? cause.category : "no rule knows this error"),
      ),
      el("span.said", marked(where(cause, matches)[0])),
    ),
  ];
}

// The suites or devices of the failures, unless the run has only one.
function places(matches, name) {
  if (!PLACES.includes(name)) return null;
  const values = new Set(matches.map(FILTERS[name]));
  const rest = values.size > MOST_PLACES ? ` and ${number(values.size - MOST_PLACES)} more` : "";
  return [...values].slice(0, MOST_PLACES).join(", ") + rest;
}

// `12 tests, 24 failures, 3 with tracebacks`
function testsLabel(matches, isFiltered) {
  const tests = testIds(matches).length;
  const traced = matches.filter((failure) => field("traced", failure)).length;
  const parts = [
    counted(tests, isFiltered ? "matching test" : "test"),
    tests < matches.length && counted(matches.length, "failure"),
    traced && `${traced < matches.length ? `${number(traced)} ` : ""}with tracebacks`,
  ];
  return parts.filter(Boolean).join(", ");
}

function explanation(cause, matches) {
  const lines = (name, texts) =>
    texts && pagedList(`${cause.key} ${name}`, texts, (text) => el("p", marked(text)), 6);
  const steps = cause.next?.map((step) => el("li", prose(step)));
  const isPartial = matches.length < cause.size;
  const ofAll = (text) => text && [text, isPartial && el("span.note", " (the whole cause)")];
  return labelled({
    Error: cause.evidence && el("code.evidence", marked(cause.evidence)),
    Where: lines("where", where(cause, matches)),
    Suite: places(matches, "suite"),
    Device: (isPartial || !cause.platforms) && (places(matches, "device") ?? places(matches, "platform")),
    Platforms: ofAll(cause.platforms),
    Reference: ofAll(cause.reference),
    "Raised at": cause.location && el("code", cause.location),
    Basis: cause.basis,
    First: lines("first", cause.suspects),
    Why: cause.why && prose(cause.why),
    Next: steps && el("ul", steps),
    "Re-check": recheckEntries(cause.key, cause.rechecks),
    History: cause.history && historyEntry(cause.history),
    "Listed in": cause.issues?.map(([url, count]) => el("p", link(url), ` (${number(count)})`)),
    Bisect: cause.bisect && el("div", ...cause.bisect.map((line) => command(line))),
    Run: exampleCommand(cause, matches),
  });
}

function causeFacts(cause) {
  return labelled({
    Shared: factList(cause.facts),
    Varying: factList(cause.varying),
    Owner: cause.owner && `probably ${cause.owner}`,
    "Test owners": cause.testOwners,
    "Reference test": cause.referenceTest && el("code", cause.referenceTest),
    Rule: cause.rule && el("code", cause.rule),
    Cause: el("code", cause.id),
    See: cause.links?.map((url) => el("p", link(url))),
  });
}

function causeBody(cause, matches, isFiltered) {
  const key = `${cause.key} tests`;
  const tests = () => [copyIdsButton(matches), failureList(key, matches)];
  const about = cause.rule ? "Facts, rule and sources" : "Facts";
  const grid = gridOf(matches);
  return [
    explanation(cause, matches),
    el(
      "div.folds",
      fold(".tests", key, testsLabel(matches, isFiltered), tests, isFiltered),
      runFold(cause, matches),
      fold(".about", `${cause.key} about`, about, () => causeFacts(cause)),
      el("span.actions", grid && button("Show grid", () => revealGrid(grid)), copyLinkButton(cause)),
    ),
  ];
}

function causeCard(cause, matches, isFiltered, open) {
  const body = () => causeBody(cause, matches, isFiltered);
  const card = fold(`.cause.${cause.colour}`, cause.key, causeSummary(cause, matches), body, open);
  card.classList.toggle("excused", Boolean(cause.excused));
  card.classList.toggle("linked", cause === linkedCause());
  return card;
}
