// The embedded report. A failure is known by its number.

const report = JSON.parse(document.getElementById("data").textContent);
const failures = report.failures;
const COLOURS = 8;
const STATUS_WORDS = { new: "new", changed: "failing in a new way", known: "known" };

const causeOf = [];
report.causes.forEach((cause, at) => {
  cause.letter = letters(at);
  cause.colour = `c${at % COLOURS}`;
  cause.key = `cause ${cause.id}`;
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

// A test that fails on two devices is one test.
function testIds(numbers) {
  return [...new Set(numbers.map(testId))];
}

// Where it ran: its `suite`, `device` and `platform`.
function placeOf(failure) {
  return report.places[failures.place[failure]];
}

function distinctPlaces(name) {
  return new Set(report.places.map((place) => place[name])).size;
}

// Those that tell this run's results apart. A platform may say no more than its device does.
const PLACES = [
  "suite",
  distinctPlaces("platform") > distinctPlaces("device") ? "platform" : "device",
].filter((name) => distinctPlaces(name) > 1);

const packs = new Map();

async function unpack(pack) {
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
