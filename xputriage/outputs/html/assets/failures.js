// Failing tests: a row for each that opens to its traceback, and the commands that run several.

function drawBadge(cause) {
  return el(`span.badge.${cause.colour}`, { title: cause.title }, cause.letter);
}

function drawFailure(failure, listKey, { withCause, open }) {
  const status = getField("status", failure);
  const flips = getField("flips", failure);
  const place = getPlace(failure);
  const error = getField("evidence", failure) || getField("message", failure);
  const causeError = causeByFailure[failure].rows.error?.[0];
  const excerpt = findMatchedLine(failure) ?? ((withCause || error !== causeError) && error);
  const summary = el(
    "span.test",
    el(
      "span.id",
      withCause && drawBadge(causeByFailure[failure]),
      el(failures.name[failure] ? "span.file" : "span", markQuery(getField("file", failure))),
      markQuery(failures.name[failure]),
      report.compared && drawTag(STATUS_WORDS[status], status),
      getField("follows", failure) && drawTag("follows a lost device"),
      flips && drawTag(`${formatCount(flips[0], "flip")} in ${formatCount(flips[1], "run")}`),
      PLACES.map((name) => place[name] && drawTag(markQuery(place[name]))),
    ),
    excerpt && el("span.excerpt", markQuery(excerpt)),
  );
  const key = [listKey, getTestId(failure), ...Object.values(place)].join(" ");
  return drawFold(".failure", key, summary, () => drawFailureBody(failure, key), open);
}

async function drawFailureBody(failure, key) {
  const details = await loadDetails(failure);
  const follows = getField("follows", failure);
  return drawLabelledRows({
    Error: details.message && drawBlock(markQuery(details.message)),
    "Raised at": details.location && el("code", details.location),
    Launched: details.launches?.map((line) => el("p", drawProse(line))),
    Follows: follows && el("code", follows),
    Status: details.reason,
    Issue: details.issue && drawLink(details.issue),
    Facts: drawFacts(details.facts),
    Run: drawCommand(details.command),
    Traceback: details.traceback
      ? drawBlock(details.traceback, ".long")
      : drawBorrowedTraceback(failure, key),
    Output: details.output && drawBlock(details.output, ".long"),
    "Other errors": details.otherErrors?.map((text) => drawBlock(text)),
    "Read from": details.source && el("code", details.source),
  });
}

// A very large run keeps only some tracebacks. Offer one with the same cause, and say whose it is.
function drawBorrowedTraceback(failure, key) {
  const other = causeByFailure[failure].failures.find((number) => getField("traced", number));
  if (other === undefined) return el("span.note", "None in this report.");
  const summary = `None for this test. Show that of ${getTestId(other)}, which has the same cause`;
  const traceback = async () => drawBlock((await loadDetails(other)).traceback, ".long");
  return drawFold(".borrowed", `${key} borrowed`, summary, traceback);
}

function drawFailureList(key, numbers, withCause = false) {
  const options = { withCause, open: numbers.length === 1 };
  return drawPagedList(key, numbers, (failure) => drawFailure(failure, key, options), 20);
}

function drawCopyIdsButton(numbers) {
  const ids = listTestIds(numbers);
  return drawCopyButton(`Copy ${formatCount(ids.length, "test id")}`, () =>
    ids.map(makePrintable).join("\n"),
  );
}

// Tests that follow a lost device are left out, unless there are no others.
function selectRunnable(numbers) {
  const leading = numbers.filter((failure) => !getField("follows", failure));
  return (leading.length ? leading : numbers).filter((failure) => getField("runnable", failure));
}

// Joins the failures' own commands into as few lines as fit.
async function joinCommands(numbers) {
  const { frame, word } = await unpack(report.commandParts);
  const wordsByFrame = new Map();
  for (const index of [...numbers].sort((a, b) => a - b)) {
    const words = wordsByFrame.get(frame.codes[index]) ?? new Set();
    wordsByFrame.set(frame.codes[index], words.add(word[index]));
  }
  return [...wordsByFrame].flatMap(([code, words]) => {
    const [before, after] = frame.values[code];
    const lines = [""];
    for (const test of [...words].filter(Boolean)) {
      if (lines.at(-1) && lines.at(-1).length + test.length > report.longestCommand) lines.push("");
      lines[lines.length - 1] += ` ${test}`;
    }
    return lines.map((line) => before + line + after);
  });
}

function drawBatches(lines) {
  if (lines.length < 2) return drawCommand(lines[0]);
  const note = `One line cannot run exactly those tests. These ${formatNumber(lines.length)} together do.`;
  return [el("p.note", note), drawCommand(lines.join("\n"), ".lines")];
}

async function drawWholeCauseCommands(cause) {
  const { line, batches } = await unpack(cause.everyCommand);
  if (!batches.length) return drawCommand(line);
  const wider = drawFold(".wider", `${cause.key} wider`, "One line that runs other tests too", () =>
    drawCommand(line),
  );
  return [drawBatches(batches), wider];
}

// Nothing where the card's one command already says it all.
function drawRunFold(cause, matches) {
  const isWhole = matches.length === cause.size;
  const chosen = selectRunnable(matches);
  const count = listTestIds(chosen).length;
  if (isWhole ? !cause.everyCommand : count < 2) return null;
  const label = isWhole ? cause.runAll : `Run ${formatCount(count, "matching test")}`;
  const isShort =
    matches.some((f) => getField("follows", f)) && count < listTestIds(matches).length;
  return drawFold(".run", `${cause.key} run`, label, async () => [
    isShort && el("p.note", "Tests that only follow a lost device are left out."),
    isWhole ? await drawWholeCauseCommands(cause) : drawBatches(await joinCommands(chosen)),
  ]);
}

// The cause's own example may be a test that the filter rules out.
function drawExampleCommand(cause, matches) {
  if (matches.length === cause.size) return drawCommand(cause.rows.run?.[0]);
  const [first] = selectRunnable(matches);
  if (first === undefined) return null;
  const holder = el("div.later");
  trackLoading(loadDetails(first).then((details) => fill(holder, drawCommand(details.command))));
  return holder;
}
