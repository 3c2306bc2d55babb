// Causes against platforms: how each cause's tests ended on each. Every cell says it in words.

const PLATFORMS_KEY = "platforms";
const STATE_WORDS = {
  alike: "fail",
  otherwise: "other error",
  passed: "pass",
  xfailed: "xfail",
  skipped: "skip",
  absent: "not run",
  unnamed: "not named",
};

function platformCell(cause, matches, at) {
  const platform = report.platforms[at];
  const states = cause.states[at];
  const numbers = matches.filter((failure) => placeOf(failure).platform === platform);
  const matching = testIds(numbers).length;
  const lines = Object.entries(states).map(([state, count]) => {
    const part = state === "alike" && matching && matching < count ? `${number(matching)} of ` : "";
    return [state, `${part}${number(count)} ${STATE_WORDS[state]}`];
  });
  const isOutside = states.alike && !matching;
  const said = lines.map(([, words]) => words).join(", ") + (isOutside ? ", outside the filter" : "");
  const words = `${cause.title.replaceAll("`", "")}, on ${platform}: ${said}`;
  const otherwise = states.passed && !states.otherwise ? ".passed" : ".absent";
  const kind = states.alike ? `.failed.${cause.colour}` : otherwise;
  return pickableCell(
    kind + (isOutside ? ".outside" : ""),
    { name: `${cause.id} ${platform}`, words, numbers },
    lines.map(([state, text]) => el(`div.state-${state}`, text)),
  );
}

function platformRow({ cause, matches }) {
  const label = el("div.labels", badge(cause), el("span", { title: cause.title }, prose(cause.title)));
  const cells = report.platforms.map((_, at) => platformCell(cause, matches, at));
  return el("tr", el("th.side", { scope: "row" }, label), cells);
}

function platformsBody(found, isFiltered) {
  const rows = el("tbody");
  const more = paged(rows, PLATFORMS_KEY, found, platformRow, 8);
  const names = report.platforms.map((name) => el("th.top", { scope: "col" }, name));
  const head = el("thead", el("tr", el("th.side"), names));
  const table = el("table.matrix", { role: "grid", "aria-label": "Causes by platform" }, head, rows);
  const note = isFiltered && el("p.note", "Only failures follow the filter. The rest count the whole cause.");
  return [pickableTable(PLATFORMS_KEY, table), note, more];
}

function platformsCard({ found, isFiltered }) {
  const drawn = found.filter(({ cause }) => cause.states);
  if (!drawn.length) return null;
  const summary = [el("h3", "Causes by platform"), el("span.note", "how each cause's tests ended")];
  return fold(".card.platforms", PLATFORMS_KEY, summary, () => platformsBody(drawn, isFiltered), true);
}
