// One failing test: a row that opens to its error, command and traceback.

function badge(cause) {
  return el(`span.badge.${cause.colour}`, { title: cause.title }, cause.letter);
}

function failureRow(failure, { withCause = false, open = false } = {}) {
  const status = field("status", failure);
  const flips = field("flips", failure);
  const said = field("evidence", failure) || field("message", failure);
  const summary = el(
    "span.test",
    el(
      "span.id",
      withCause && badge(causeOf[failure]),
      el(failures.name[failure] ? "span.file" : "span", field("file", failure)),
      failures.name[failure],
      report.compared && tag(STATUS_WORDS[status], status),
      field("follows", failure) && tag("follows a lost device"),
      flips && tag(`${counted(flips[0], "flip")} in ${counted(flips[1], "run")}`),
      PLACES.map((name) => field(name, failure) && tag(field(name, failure))),
    ),
    said !== causeOf[failure].evidence && el("span.said", said),
  );
  return fold(".failure", summary, () => failureBody(failure), open);
}

async function failureBody(failure) {
  const details = await detailsOf(failure);
  const follows = field("follows", failure);
  return labelled({
    Error: details.message && block(details.message),
    "Raised at": details.location && el("code", details.location),
    Follows: follows && el("code", follows),
    Status: details.reason,
    Issue: details.issue && link(details.issue),
    Facts: factList(details.facts),
    Run: command(details.command),
    Traceback: details.traceback ? block(details.traceback, ".long") : await borrowed(failure),
    Output: details.output && block(details.output, ".long"),
    "Other errors": details.otherErrors?.map((text) => block(text)),
    "Read from": details.source && el("code", details.source),
  });
}

// A very large run keeps only some tracebacks. Offer one with the same cause, and say whose it is.
async function borrowed(failure) {
  const cause = causeOf[failure];
  if (!cause.traced) return el("span.note", "None in this report.");
  const other = cause.failures[cause.traced - 1];
  const { traceback } = await detailsOf(other);
  const summary = `None for this test. Show that of ${testId(other)}, which has the same cause`;
  return fold(".borrowed", summary, () => block(traceback, ".long"));
}

// The failures that need attention come first.
function failureList(numbers, withCause = false) {
  const rank = (failure) =>
    2 * (field("status", failure) === "known") + Boolean(field("follows", failure));
  const ordered = [...numbers].sort((a, b) => rank(a) - rank(b));
  const options = { withCause, open: numbers.length === 1 };
  return pagedList(ordered, (failure) => failureRow(failure, options), 20);
}
