// One failing test: a row that opens to its error, command and traceback.

function badge(cause) {
  return el(`span.badge.${cause.colour}`, { title: cause.title }, cause.letter);
}

function failureRow(failure, listKey, { withCause, open }) {
  const status = field("status", failure);
  const flips = field("flips", failure);
  const place = placeOf(failure);
  const own = field("evidence", failure) || field("message", failure);
  const said = matchedLine(failure) ?? (own !== causeOf[failure].evidence && own);
  const summary = el(
    "span.test",
    el(
      "span.id",
      withCause && badge(causeOf[failure]),
      el(failures.name[failure] ? "span.file" : "span", marked(field("file", failure))),
      marked(failures.name[failure]),
      report.compared && tag(STATUS_WORDS[status], status),
      field("follows", failure) && tag("follows a lost device"),
      flips && tag(`${counted(flips[0], "flip")} in ${counted(flips[1], "run")}`),
      PLACES.map((name) => place[name] && tag(marked(place[name]))),
    ),
    said && el("span.said", marked(said)),
  );
  const key = [listKey, testId(failure), ...Object.values(place)].join(" ");
  return fold(".failure", key, summary, () => failureBody(failure, key), open);
}

async function failureBody(failure, key) {
  const details = await detailsOf(failure);
  const follows = field("follows", failure);
  return labelled({
    Error: details.message && block(marked(details.message)),
    "Raised at": details.location && el("code", details.location),
    Follows: follows && el("code", follows),
    Status: details.reason,
    Issue: details.issue && link(details.issue),
    Facts: factList(details.facts),
    Run: command(details.command),
    Traceback: details.traceback ? block(details.traceback, ".long") : borrowed(failure, key),
    Output: details.output && block(details.output, ".long"),
    "Other errors": details.otherErrors?.map((text) => block(text)),
    "Read from": details.source && el("code", details.source),
  });
}

// A very large run keeps only some tracebacks. Offer one with the same cause, and say whose it is.
function borrowed(failure, key) {
  const other = causeOf[failure].failures.find((each) => field("traced", each));
  if (other === undefined) return el("span.note", "None in this report.");
  const summary = `None for this test. Show that of ${testId(other)}, which has the same cause`;
  const traceback = async () => block((await detailsOf(other)).traceback, ".long");
  return fold(".borrowed", `${key} borrowed`, summary, traceback);
}

function failureList(key, numbers, withCause = false) {
  const options = { withCause, open: numbers.length === 1 };
  return pagedList(key, numbers, (failure) => failureRow(failure, key, options), 20);
}

function copyIdsButton(numbers) {
  const ids = testIds(numbers);
  return copyButton(`Copy ${counted(ids.length, "test id")}`, () => ids.map(printable).join("\n"));
}
