// The embedded report, and the search over it. A failure is known by its number.

const report = JSON.parse(document.getElementById("data").textContent);
const failures = report.failures;
const COLOURS = 8;
const STATUS_WORDS = { new: "new", changed: "failing in a new way", known: "known" };
// Those that tell this run's failures apart.
const PLACES = ["suite", "device"].filter((name) => failures[name].values.length > 1);

const causeOf = [];
report.causes.forEach((cause, at) => {
  cause.letter = letters(at);
  cause.colour = `c${at % COLOURS}`;
  cause.failures = Array.from({ length: cause.size }, () => causeOf.push(cause) - 1);
});

// A, B, ... Z, AA: a name for a cause that does not depend on telling colours apart.
function letters(at) {
  return (at >= 26 ? letters(Math.floor(at / 26) - 1) : "") + String.fromCharCode(65 + (at % 26));
}

function field(name, failure) {
  return failures[name].values[failures[name].codes[failure]];
}

function testId(failure) {
  return field("file", failure) + failures.name[failure];
}

const packs = new Map();

function unpack(pack) {
  if (!packs.has(pack)) {
    const text = atob(document.getElementById(`pack-${pack}`).textContent);
    const bytes = Uint8Array.from(text, (character) => character.charCodeAt(0));
    const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate"));
    packs.set(pack, new Response(stream).json());
  }
  return packs.get(pack);
}

async function detailsOf(failure) {
  const pack = await unpack(failures.packs[Math.floor(failure / failures.perPack)]);
  return pack[failure % failures.perPack];
}

// Each filter's value for a failure.
const FILTERS = {
  status: (failure) => STATUS_WORDS[field("status", failure)],
  category: (failure) => causeOf[failure].category,
  suite: (failure) => field("suite", failure) || "unnamed",
  device: (failure) => field("device", failure) || "unnamed",
};

let lowered;

function searchTexts() {
  const lower = (text) => printable(text).toLowerCase();
  lowered ??= {
    ids: causeOf.map((_, failure) => lower(testId(failure))),
    causes: new Map(
      report.causes.map((c) => [c, lower([c.title, c.id, c.rule, c.category, c.owner].join(" "))]),
    ),
    fields: ["message", "evidence", "suite", "device"].map((name) => ({
      codes: failures[name].codes,
      values: failures[name].values.map(lower),
    })),
  };
  return lowered;
}

// Returns a test of whether a failure holds the word. Each distinct text is searched once.
function wordTest(word) {
  const { ids, causes, fields } = searchTexts();
  const found = fields.map(({ values }) => values.map((value) => value.includes(word)));
  return (failure) =>
    ids[failure].includes(word) ||
    causes.get(causeOf[failure]).includes(word) ||
    fields.some(({ codes }, at) => found[at][codes[failure]]);
}

// Returns a test for every word of the query, and for each chosen filter.
function testsFor(query, chosen) {
  const words = query.toLowerCase().split(/\s+/).filter(Boolean);
  const filters = chosen.map(([name, value]) => (failure) => FILTERS[name](failure) === value);
  return [...filters, ...words.map(wordTest)];
}
