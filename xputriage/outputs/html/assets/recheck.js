// What a probe, or running a test again, found.

// What another kind of device did settles nothing, so it gets no colour.
function recheckTag({ outcome, elsewhere }, words = outcome) {
  return tag(words, elsewhere ? "plain" : outcome);
}

function recheckTags(rechecks = []) {
  const words = (check) => `re-check ${check.outcome}${check.elsewhere ? " on another device" : ""}`;
  const outcomes = new Map(rechecks.map((recheck) => [words(recheck), recheck]));
  return [...outcomes].map(([said, recheck]) => recheckTag(recheck, said));
}

function recheckEntry(recheck, key) {
  const setting = el("span.note", recheck.setting);
  const folded = (label, text, kind) =>
    text && fold("", `${key} ${label}`, label, () => block(text, kind));
  return el(
    "div.recheck",
    el("p", recheckTag(recheck), " ", el("code", recheck.probe), " ", setting),
    el("p", prose([recheck.detail, recheck.advice].filter(Boolean).join(" "))),
    recheck.patch && block(recheck.patch),
    factList(recheck.facts),
    folded("Stand-alone script", recheck.script, ".script"),
    folded("Standard error", recheck.stderr, ".long"),
  );
}

function recheckEntries(key, rechecks = []) {
  return rechecks.map((recheck, at) => recheckEntry(recheck, `${key} re-check ${at}`));
}
