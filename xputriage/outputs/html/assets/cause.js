// One cause: a card that opens to its explanation, commands and tests.

const MOST_PLACES = 6;

// What another kind of device did settles nothing, so it gets no colour.
function recheckTag({ outcome, elsewhere }, words = outcome) {
  return tag(words, elsewhere ? "plain" : outcome);
}

function recheckEntry(recheck) {
  const setting = el("span.note", recheck.setting);
  return el(
    "div.recheck",
    el("p", recheckTag(recheck), " ", el("code", recheck.probe), " ", setting),
    el("p", prose([recheck.detail, recheck.advice].filter(Boolean).join(" "))),
    recheck.patch && block(recheck.patch),
    recheck.script && fold("", "Stand-alone script", () => block(recheck.script, ".long")),
    factList(recheck.facts),
    recheck.stderr && fold("", "Standard error", () => block(recheck.stderr, ".long")),
  );
}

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

function causeSummary(cause, matches) {
  const partial = matches.length < cause.size;
  const words = (check) => `re-check ${check.outcome}${check.elsewhere ? " on another device" : ""}`;
  const outcomes = new Map(cause.rechecks?.map((recheck) => [words(recheck), recheck]));
  return [
    badge(cause),
    el("span.count", number(matches.length), partial && el("small", ` of ${number(cause.size)}`)),
    el(
      "span.what",
      el("h3", prose(cause.title)),
      el(
        "span.tags",
        report.compared && tag(cause.status, cause.excused ? "known" : "new"),
        [...outcomes].map(([said, recheck]) => recheckTag(recheck, said)),
        tag(cause.rule ? cause.category : "no rule knows this error"),
      ),
      el("span.said", cause.where[0]),
    ),
  ];
}

// The suites or devices in which a cause appears, unless all of the run's failures share one.
function places(cause, name) {
  if (!PLACES.includes(name)) return null;
  const values = new Set(cause.failures.map(FILTERS[name]));
  const rest = values.size > MOST_PLACES ? ` and ${number(values.size - MOST_PLACES)} more` : "";
  return [...values].slice(0, MOST_PLACES).join(", ") + rest;
}

function causeBody(cause, matches, filtered) {
  const lines = (texts) => texts && pagedList(texts, (text) => el("p", text), 6);
  const steps = cause.next?.map((step) => el("li", prose(step)));
  const tests = () => [
    failureList(matches),
    copyButton(`Copy ${counted(matches.length, "test id")}`, () =>
      matches.map((failure) => printable(testId(failure))).join("\n"),
    ),
  ];
  const everyCommand = async () => command(await unpack(cause.everyCommand));
  const testCount = counted(matches.length, filtered ? "matching test" : "test");
  return [
    labelled({
      Error: cause.evidence && el("code.evidence", cause.evidence),
      Where: lines(cause.where),
      Suite: places(cause, "suite"),
      Device: places(cause, "device"),
      "Raised at": cause.location && el("code", cause.location),
      Basis: cause.basis,
      First: lines(cause.suspects),
      Why: cause.why && prose(cause.why),
      Next: steps && el("ul", steps),
      "Re-check": cause.rechecks?.map(recheckEntry),
      History: cause.history && historyEntry(cause.history),
      "Listed in": cause.issues?.map(([url, count]) => el("p", link(url), ` (${number(count)})`)),
      Bisect: cause.bisect && el("div", ...cause.bisect.map((line) => command(line))),
      // The cause's own command may run a test that the search has ruled out.
      Run: matches.length === cause.size && command(cause.command),
    }),
    el(
      "div.folds",
      fold(".tests", cause.traced ? `${testCount}, with tracebacks` : testCount, tests, filtered),
      cause.everyCommand && fold("", `Run all ${number(cause.size)}`, everyCommand),
      fold(".about", cause.rule ? "Facts, rule and sources" : "Facts", () => causeFacts(cause)),
    ),
  ];
}

function anchor(cause) {
  return `#${encodeURIComponent(printable(cause.id))}`;
}

function causeFacts(cause) {
  return labelled({
    Shared: factList(cause.facts),
    Varying: factList(cause.varying),
    Owner: cause.owner && `probably ${cause.owner}`,
    "Test owners": cause.testOwners,
    Rule: cause.rule && el("code", cause.rule),
    Cause: el("a", { href: anchor(cause) }, cause.id),
    See: cause.links?.map((url) => el("p", link(url))),
  });
}

function causeCard(cause, matches, filtered, open) {
  const selector = `.cause.${cause.colour}${cause.excused ? ".excused" : ""}`;
  const body = () => causeBody(cause, matches, filtered);
  return fold(selector, causeSummary(cause, matches), body, open);
}
