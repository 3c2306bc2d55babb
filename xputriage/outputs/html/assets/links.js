// Links to one cause: report.html#CAUSE.

function anchor(cause) {
  return `#${encodeURIComponent(printable(cause.id))}`;
}

function linkedCause() {
  return report.causes.find((cause) => anchor(cause) === location.hash);
}

function isDeadLink() {
  return location.hash !== "" && !linkedCause();
}

function copyLinkButton(cause) {
  return copyButton("Copy link", () => location.href.split("#")[0] + anchor(cause));
}

function deadLinkNotice() {
  const said = ["This report has no cause ", el("code", location.hash.slice(1)), ". "];
  return isDeadLink() && el("p.alert.dead", { role: "alert" }, said, "The link may be for another run.");
}
