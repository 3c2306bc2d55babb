// The commands that run several failures of a cause, and no other test.

// Tests that follow a lost device are left out, unless there are no others.
function toRun(numbers) {
  const leading = numbers.filter((failure) => !field("follows", failure));
  return (leading.length ? leading : numbers).filter((failure) => field("runnable", failure));
}

// Joins the failures' own commands into as few lines as fit.
async function joinedCommands(numbers) {
  const { frame, word } = await unpack(report.commandParts);
  const wordsByFrame = new Map();
  for (const at of [...numbers].sort((a, b) => a - b)) {
    const words = wordsByFrame.get(frame.codes[at]) ?? new Set();
    wordsByFrame.set(frame.codes[at], words.add(word[at]));
  }
  return [...wordsByFrame].flatMap(([code, words]) => {
    const [before, after] = frame.values[code];
    const lines = [""];
    for (const each of [...words].filter(Boolean)) {
      if (lines.at(-1) && lines.at(-1).length + each.length > report.longestCommand) lines.push("");
      lines[lines.length - 1] += ` ${each}`;
    }
    return lines.map((line) => before + line + after);
  });
}

function batchesBlock(lines) {
  if (lines.length < 2) return command(lines[0]);
  const note = `One line cannot run exactly those tests. These ${number(lines.length)} together do.`;
  return [el("p.note", note), command(lines.join("\n"), ".lines")];
}

async function wholeCauseCommands(cause) {
  const { line, batches } = await unpack(cause.everyCommand);
  if (!batches.length) return command(line);
  const wider = fold(".wider", `${cause.key} wider`, "One line that runs other tests too", () =>
    command(line),
  );
  return [batchesBlock(batches), wider];
}

// Nothing where the card's one command already says it all.
function runFold(cause, matches) {
  const isWhole = matches.length === cause.size;
  const chosen = toRun(matches);
  const count = testIds(chosen).length;
  if (isWhole ? !cause.everyCommand : count < 2) return null;
  const label = isWhole ? cause.runAll : `Run ${counted(count, "matching test")}`;
  const isShort = matches.some((f) => field("follows", f)) && count < testIds(matches).length;
  return fold(".run", `${cause.key} run`, label, async () => [
    isShort && el("p.note", "Tests that only follow a lost device are left out."),
    isWhole ? await wholeCauseCommands(cause) : batchesBlock(await joinedCommands(chosen)),
  ]);
}

// The cause's own example may be a test that the filter rules out.
function exampleCommand(cause, matches) {
  if (matches.length === cause.size) return command(cause.command);
  const [first] = toRun(matches);
  if (first === undefined) return null;
  const holder = el("div.later");
  whileLoading(detailsOf(first).then((details) => fill(holder, command(details.command))));
  return holder;
}
