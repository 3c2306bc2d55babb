// Building blocks. Report text enters the page only through `el`, as text nodes and attributes.

const UNPRINTABLE = /[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]/gu;

// Spells out the characters that are invisible or would reorder a line.
function makePrintable(text) {
  return String(text).replace(UNPRINTABLE, (character) => {
    const hex = character.charCodeAt(0).toString(16);
    return hex.length > 2 ? `\\u${hex}` : `\\x${hex.padStart(2, "0")}`;
  });
}

// Turns nested lists of nodes and strings into nodes. Anything empty is left out.
function toNodes(children) {
  return children
    .flat(Infinity)
    .filter(Boolean)
    .map((child) => (child instanceof Node ? child : makePrintable(child)));
}

// `el("p.note", {title: "..."}, "text", node)`. The attributes are optional.
function el(selector, ...children) {
  const [tag, ...classes] = selector.split(".");
  const node = document.createElement(tag);
  if (classes.length) node.className = classes.join(" ");
  const attributes = children[0]?.constructor === Object ? children.shift() : {};
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") node.addEventListener(name.slice(2), value);
    else node.setAttribute(name, makePrintable(value));
  }
  node.append(...toNodes(children));
  return node;
}

function fill(node, ...children) {
  node.replaceChildren(...toNodes(children));
}

function formatNumber(count) {
  return count.toLocaleString("en-US");
}

function formatCount(count, noun) {
  return `${formatNumber(count)} ${noun}${count === 1 ? "" : "s"}`;
}

// Rules write code between backticks.
function drawProse(text, draw = String) {
  return text
    .split(/`([^`\n]+)`/)
    .map((part, index) => (index % 2 ? el("code", draw(part)) : draw(part)));
}

function drawLink(url) {
  if (!/^https?:\/\/[!-~]+$/.test(url)) return el("code", url);
  const issue = url.match(/^https:\/\/github\.com\/([\w.-]+\/[\w.-]+)\/(?:issues|pull)\/(\d+)/);
  const label = issue ? `${issue[1]}#${issue[2]}` : url.replace(/^https?:\/\//, "");
  return el("a", { href: url, title: url, target: "_blank", rel: "noreferrer" }, label);
}

function drawTag(text, kind = "plain") {
  return el(`span.tag.${kind}`, text);
}

// A list of labelled rows. Those with nothing to say are left out.
function drawLabelledRows(rows) {
  const filled = Object.entries(rows).filter(([, value]) => toNodes([value]).length);
  return el(
    "dl",
    filled.map(([label, value]) => [el("dt", label), el("dd", value)]),
  );
}

function drawFacts(facts) {
  return (
    facts &&
    el(
      "div.facts",
      facts.map(([name, value]) => el("span", el("i", name), " ", value)),
    )
  );
}

function drawButton(label, onclick) {
  return el("button", { type: "button", onclick }, label);
}

// Each value with how often it occurs, the commonest first.
function countValues(values) {
  const counts = new Map();
  for (const value of values) counts.set(value, (counts.get(value) ?? 0) + 1);
  return [...counts].sort((a, b) => b[1] - a[1]);
}

function sum(numbers) {
  return numbers.reduce((a, b) => a + b, 0);
}

async function copyText(text) {
  try {
    await navigator.clipboard.writeText(text);
    return true;
  } catch {
    // A page served over plain HTTP has no clipboard API.
    const focused = document.activeElement;
    const area = el("textarea.unseen", text);
    document.body.append(area);
    area.select();
    const done = document.execCommand("copy");
    area.remove();
    focused?.focus();
    return done;
  }
}

// `text` is a function, which may return a promise.
function drawCopyButton(label, text) {
  const button = el("button.copy", { type: "button", "aria-live": "polite" }, label);
  button.addEventListener("click", async () => {
    button.textContent = (await copyText(await text())) ? "Copied" : "Not copied";
    setTimeout(() => (button.textContent = label), 1500);
  });
  return button;
}

// What is copied is always what is shown.
function drawBlock(text, selector = "") {
  const shown = el("pre", { tabindex: 0 }, text);
  return el(
    `div.block${selector}`,
    shown,
    drawCopyButton("Copy", () => shown.textContent),
  );
}

// A command is shown exactly or not at all: an altered one could run something else.
function drawCommand(text, selector = "") {
  if (!text) return null;
  if (makePrintable(text) === text) return drawBlock(text, `.command${selector}`);
  return el("p.note", "The command holds control characters. Take it from the JSON report.");
}
