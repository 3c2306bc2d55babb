// The embedded report, and links to its causes. A failure is known by its number.

const report = JSON.parse(document.getElementById("data").textContent);
const failures = report.failures;
const COLOURS = 8;
const STATUS_WORDS = { new: "new", changed: "failing in a new way", known: "known" };

const causeByFailure = [];
report.causes.forEach((cause, index) => {
  cause.letter = makeLetters(index);
  cause.colour = `c${index % COLOURS}`;
  cause.key = `cause ${cause.id}`;
  cause.failures = Array.from({ length: cause.size }, () => causeByFailure.push(cause) - 1);
});

// A, B, ... Z, AA: a name for a cause that does not depend on telling colours apart.
function makeLetters(index) {
  return (
    (index >= 26 ? makeLetters(Math.floor(index / 26) - 1) : "") +
    String.fromCharCode(65 + (index % 26))
  );
}

function getField(name, failure) {
  return failures[name].values[failures[name].codes[failure]];
}

function getTestId(failure) {
  return getField("file", failure) + failures.name[failure];
}

// A test that fails on two devices is one test.
function listTestIds(numbers) {
  return [...new Set(numbers.map(getTestId))];
}

// Where it ran: its `suite`, `device` and `platform`.
function getPlace(failure) {
  return report.places[failures.place[failure]];
}

function countDistinctPlaces(name) {
  return new Set(report.places.map((place) => place[name])).size;
}

// Those that tell this run's results apart. A platform may say no more than its device does.
const PLACES = [
  "suite",
  countDistinctPlaces("platform") > countDistinctPlaces("device") ? "platform" : "device",
].filter((name) => countDistinctPlaces(name) > 1);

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

async function loadDetails(failure) {
  const pack = await unpack(failures.packs[Math.floor(failure / failures.perPack)]);
  return pack[failure % failures.perPack];
}

// A link to one cause is report.html#CAUSE.
function getAnchor(cause) {
  return `#${encodeURIComponent(makePrintable(cause.id))}`;
}

function findLinkedCause() {
  return report.causes.find((cause) => getAnchor(cause) === location.hash);
}

function isDeadLink() {
  return location.hash !== "" && !findLinkedCause();
}

function drawCopyLinkButton(cause) {
  return drawCopyButton("Copy link", () => location.href.split("#")[0] + getAnchor(cause));
}

function drawDeadLinkNotice() {
  const notice = ["This report has no cause ", el("code", location.hash.slice(1)), ". "];
  return (
    isDeadLink() &&
    el("p.alert.dead", { role: "alert" }, notice, "The link may be for another run.")
  );
}
