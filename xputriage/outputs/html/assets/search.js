// Selects and ranks the failures that match the query and the menus, and marks the query's words.
// Every part of the page draws that selection.

const getPlaceName = (place, name) => place[name] || "unnamed";
// Each menu's value for a failure.
const FILTERS = {
  status: (failure) => STATUS_WORDS[getField("status", failure)],
  category: (failure) => causeByFailure[failure].category,
  ...Object.fromEntries(
    PLACES.map((name) => [name, (failure) => getPlaceName(getPlace(failure), name)]),
  ),
};

function isChosenPlace(place) {
  return PLACES.every((name) =>
    [undefined, getPlaceName(place, name)].includes(view.filters[name]),
  );
}

// The failures that need attention come first, unless others match better.
function sortFailures(numbers, ranks) {
  const urgency = (failure) =>
    2 * (getField("status", failure) === "known") + Boolean(getField("follows", failure));
  return numbers.sort((a, b) => ranks.get(a) - ranks.get(b) || urgency(a) - urgency(b));
}

// The best matches first, and of those the cause that the query names, then the largest.
function sortByRelevance(causes, ranks) {
  const keyed = causes.map((entry) => {
    const best = ranks.get(entry.matches[0]);
    const size = entry.matches.filter((failure) => ranks.get(failure) === best).length;
    return { entry, key: [best, !!entry.cause.excused, !isNamedByQuery(entry.cause), -size] };
  });
  keyed.sort((a, b) => a.key.reduce((order, value, index) => order || value - b.key[index], 0));
  return keyed.map(({ entry }) => entry);
}

// `causes` has each cause with its matching failures; `ranks` has every one of those.
function selectFailures() {
  const chosen = Object.entries(view.filters);
  const passes = (failure) => chosen.every(([name, value]) => FILTERS[name](failure) === value);
  const searched = rankMatches([...causeByFailure.keys()].filter(passes));
  const whole = [...searched].filter(([, rank]) => rank <= WORD_ELSEWHERE);
  const hasParts = whole.length > 0 && whole.length < searched.size;
  const ranks = view.wholeWords && hasParts ? new Map(whole) : searched;
  const causes = report.causes
    .map((cause) => ({
      cause,
      matches: sortFailures(
        cause.failures.filter((f) => ranks.has(f)),
        ranks,
      ),
    }))
    .filter(({ matches }) => matches.length);
  const isSearch = getQueryWords().length > 0;
  return {
    ranks,
    causes: isSearch ? sortByRelevance(causes, ranks) : causes,
    isFiltered: isSearch || chosen.length > 0,
    // How many hold the query as whole words, where others hold it only inside longer ones.
    wholeWords: hasParts ? whole.length : 0,
  };
}

// How well a failure holds a word. `abs` is a whole word of `test_abs`, and a part of `absolute`.
const [WORD_OF_NAME, WORD_ELSEWHERE, PART_OF_ID, PART_ELSEWHERE] = [0, 1, 2, 3];
const NO_MATCH = Infinity;
let lowercaseTexts;

function getQueryWords() {
  return view.query.toLowerCase().split(/\s+/).filter(Boolean);
}

function escapeRegExp(word) {
  return word.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");
}

function compileWholeWord(word) {
  const before = /^[a-z0-9]/.test(word) ? "(?<![a-z0-9])" : "";
  const after = /[a-z0-9]$/.test(word) ? "(?![a-z0-9])" : "";
  return new RegExp(before + escapeRegExp(word) + after);
}

function getSearchTexts() {
  const lower = (text) => makePrintable(text).toLowerCase();
  const toColumn = (codes, values) => ({ codes, values: values.map(lower) });
  const describe = ({ title, id, rule, category, owner }) =>
    [title, id, rule, category, owner].join(" ");
  lowercaseTexts ??= {
    ids: causeByFailure.map((_, failure) => lower(getTestId(failure))),
    others: [
      toColumn(
        report.causes.flatMap((cause, index) => cause.failures.map(() => index)),
        report.causes.map(describe),
      ),
      toColumn(
        failures.place,
        report.places.map((place) => Object.values(place).join(" ")),
      ),
      ...["message", "evidence"].map((name) =>
        toColumn(failures[name].codes, failures[name].values),
      ),
    ],
  };
  return lowercaseTexts;
}

// Returns a function that ranks a failure for the word. Each distinct text is searched once.
function makeRanker(word) {
  const { ids, others } = getSearchTexts();
  const whole = compileWholeWord(word);
  function rankText(text) {
    if (!text.includes(word)) return NO_MATCH;
    return whole.test(text) ? WORD_ELSEWHERE : PART_ELSEWHERE;
  }
  const ranks = others.map(({ values }) => values.map(rankText));
  return (failure) => {
    const id = ids[failure];
    let best = NO_MATCH;
    if (id.includes(word)) {
      if (whole.test(id.slice(id.indexOf("::") + 1))) return WORD_OF_NAME;
      best = whole.test(id) ? WORD_ELSEWHERE : PART_OF_ID;
    }
    others.forEach(({ codes }, index) => (best = Math.min(best, ranks[index][codes[failure]])));
    return best;
  };
}

// Each failure that holds every word, with the rank of the word that it holds least well.
function rankMatches(numbers) {
  const rankers = getQueryWords().map(makeRanker);
  const ranks = new Map();
  for (const failure of numbers) {
    const rank = rankers.reduce((worst, ranker) => Math.max(worst, ranker(failure)), 0);
    if (rank !== NO_MATCH) ranks.set(failure, rank);
  }
  return ranks;
}

function isNamedByQuery(cause) {
  return getQueryWords().every((word) => compileWholeWord(word).test(cause.title.toLowerCase()));
}

function markQuery(text) {
  const words = getQueryWords().sort((a, b) => b.length - a.length);
  if (!words.length) return text;
  const parts = makePrintable(text).split(
    new RegExp(`(${words.map(escapeRegExp).join("|")})`, "i"),
  );
  return parts.map((part, index) => (index % 2 ? el("mark", part) : part));
}

// The line of a failure's error that shows why it matched, where its id does not.
function findMatchedLine(failure) {
  const id = getTestId(failure).toLowerCase();
  const words = getQueryWords().filter((word) => !id.includes(word));
  if (!words.length) return undefined;
  const lines = [getField("evidence", failure), ...getField("message", failure).split("\n")];
  return lines.find((line) => words.some((word) => line.toLowerCase().includes(word)));
}
