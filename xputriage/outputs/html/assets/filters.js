// Applies the view's search and menus to the report. Every part of the page draws the result.

const placeName = (place, name) => place[name] || "unnamed";
// Each menu's value for a failure.
const FILTERS = {
  status: (failure) => STATUS_WORDS[field("status", failure)],
  category: (failure) => causeOf[failure].category,
  ...Object.fromEntries(PLACES.map((name) => [name, (failure) => placeName(placeOf(failure), name)])),
};

function isChosenPlace(place) {
  return PLACES.every((name) => [undefined, placeName(place, name)].includes(view.filters[name]));
}

// The failures that need attention come first, unless others match better.
function inOrder(numbers, ranks) {
  const urgency = (failure) =>
    2 * (field("status", failure) === "known") + Boolean(field("follows", failure));
  return numbers.sort((a, b) => ranks.get(a) - ranks.get(b) || urgency(a) - urgency(b));
}

// The best matches first, and of those the cause that the query names, then the largest.
function byRelevance(found, ranks) {
  const keyed = found.map((entry) => {
    const best = ranks.get(entry.matches[0]);
    const size = entry.matches.filter((failure) => ranks.get(failure) === best).length;
    return { entry, key: [best, !!entry.cause.excused, !isNamedByQuery(entry.cause), -size] };
  });
  keyed.sort((a, b) => a.key.reduce((order, value, at) => order || value - b.key[at], 0));
  return keyed.map(({ entry }) => entry);
}

// `found` has each cause with its matching failures; `ranks` has every one of those.
function select() {
  const chosen = Object.entries(view.filters);
  const passes = (failure) => chosen.every(([name, value]) => FILTERS[name](failure) === value);
  const searched = search([...causeOf.keys()].filter(passes));
  const whole = [...searched].filter(([, rank]) => rank <= WORD_ELSEWHERE);
  const hasParts = whole.length > 0 && whole.length < searched.size;
  const ranks = view.wholeWords && hasParts ? new Map(whole) : searched;
  const found = report.causes
    .map((cause) => ({ cause, matches: inOrder(cause.failures.filter((f) => ranks.has(f)), ranks) }))
    .filter(({ matches }) => matches.length);
  const isSearch = queryWords().length > 0;
  return {
    ranks,
    found: isSearch ? byRelevance(found, ranks) : found,
    isFiltered: isSearch || chosen.length > 0,
    // How many hold the query as whole words, where others hold it only inside longer ones.
    wholeWords: hasParts ? whole.length : 0,
  };
}
