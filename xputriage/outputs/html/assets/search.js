// Finds and ranks the failures that hold the words of a query, and marks those words.

// How well a failure holds a word. `abs` is a whole word of `test_abs`, and a part of `absolute`.
const [WORD_OF_NAME, WORD_ELSEWHERE, PART_OF_ID, PART_ELSEWHERE] = [0, 1, 2, 3];
const NO_MATCH = Infinity;
let lowered;

function queryWords() {
  return view.query.toLowerCase().split(/\s+/).filter(Boolean);
}

function literal(word) {
  return word.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");
}

function wholeWord(word) {
  const before = /^[a-z0-9]/.test(word) ? "(?<![a-z0-9])" : "";
  const after = /[a-z0-9]$/.test(word) ? "(?![a-z0-9])" : "";
  return new RegExp(before + literal(word) + after);
}

function searchTexts() {
  const lower = (text) => printable(text).toLowerCase();
  const coded = (codes, values) => ({ codes, values: values.map(lower) });
  const said = (c) => [c.title, c.id, c.rule, c.category, c.owner].join(" ");
  lowered ??= {
    ids: causeOf.map((_, failure) => lower(testId(failure))),
    others: [
      coded(report.causes.flatMap((c, at) => c.failures.map(() => at)), report.causes.map(said)),
      coded(failures.place, report.places.map((place) => Object.values(place).join(" "))),
      ...["message", "evidence"].map((name) => coded(failures[name].codes, failures[name].values)),
    ],
  };
  return lowered;
}

// Returns a function that ranks a failure for the word. Each distinct text is searched once.
function ranker(word) {
  const { ids, others } = searchTexts();
  const whole = wholeWord(word);
  const rankText = (text) =>
    !text.includes(word) ? NO_MATCH : whole.test(text) ? WORD_ELSEWHERE : PART_ELSEWHERE;
  const ranks = others.map(({ values }) => values.map(rankText));
  return (failure) => {
    const id = ids[failure];
    let best = NO_MATCH;
    if (id.includes(word)) {
      if (whole.test(id.slice(id.indexOf("::") + 1))) return WORD_OF_NAME;
      best = whole.test(id) ? WORD_ELSEWHERE : PART_OF_ID;
    }
    others.forEach(({ codes }, at) => (best = Math.min(best, ranks[at][codes[failure]])));
    return best;
  };
}

// Each failure that holds every word, with the rank of the word that it holds least well.
function search(numbers) {
  const rankers = queryWords().map(ranker);
  const ranks = new Map();
  for (const failure of numbers) {
    const rank = rankers.reduce((worst, rankOf) => Math.max(worst, rankOf(failure)), 0);
    if (rank !== NO_MATCH) ranks.set(failure, rank);
  }
  return ranks;
}

function isNamedByQuery(cause) {
  return queryWords().every((word) => wholeWord(word).test(cause.title.toLowerCase()));
}

function marked(text) {
  const words = queryWords().sort((a, b) => b.length - a.length);
  if (!words.length) return text;
  const parts = printable(text).split(new RegExp(`(${words.map(literal).join("|")})`, "i"));
  return parts.map((part, at) => (at % 2 ? el("mark", part) : part));
}

// The line of a failure's error that shows why it matched, where its id does not.
function matchedLine(failure) {
  const id = testId(failure).toLowerCase();
  const words = queryWords().filter((word) => !id.includes(word));
  if (!words.length) return undefined;
  const lines = [field("evidence", failure), ...field("message", failure).split("\n")];
  return lines.find((line) => words.some((word) => line.toLowerCase().includes(word)));
}
