// Building blocks. Report text enters the page only through `el`, as text nodes and attributes.

const UNPRINTABLE = /[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]/gu;

// Spells out the characters that are invisible or would reorder a line.
function printable(text) {
  return String(text).replace(UNPRINTABLE, (character) => {
    const hex = character.charCodeAt(0).toString(16);
    return hex.length > 2 ? `\\u${hex}` : `\\x${hex.padStart(2, "0")}`;
  });
}

// Turns nested lists of nodes and strings into nodes. Anything empty is left out.
function nodes(children) {
  return children
    .flat(Infinity)
    .filter(Boolean)
    .map((child) => (child instanceof Node ? child : printable(child)));
}

// `el("p.note", {title: "..."}, "text", node)`. The attributes are optional.
function el(selector, ...children) {
  const [tag, ...classes] = selector.split(".");
  const node = document.createElement(tag);
  if (classes.length) node.className = classes.join(" ");
  const attributes = children[0]?.constructor === Object ? children.shift() : {};
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") node.addEventListener(name.slice(2), value);
    else node.setAttribute(name, printable(value));
  }
  node.append(...nodes(children));
  return node;
}

function fill(node, ...children) {
  node.replaceChildren(...nodes(children));
}

function number(count) {
  return count.toLocaleString("en-US");
}

function counted(count, noun) {
  return `${number(count)} ${noun}${count === 1 ? "" : "s"}`;
}

// Rules write code between backticks.
function prose(text, draw = String) {
  return text.split(/`([^`\n]+)`/).map((part, at) => (at % 2 ? el("code", draw(part)) : draw(part)));
}

function link(url) {
  if (!/^https?:\/\/[!-~]+$/.test(url)) return el("code", url);
  const issue = url.match(/^https:\/\/github\.com\/([\w.-]+\/[\w.-]+)\/(?:issues|pull)\/(\d+)/);
  const label = issue ? `${issue[1]}#${issue[2]}` : url.replace(/^https?:\/\//, "");
  return el("a", { href: url, title: url, target: "_blank", rel: "noreferrer" }, label);
}

function tag(text, kind = "plain") {
  return el(`span.tag.${kind}`, text);
}

// A list of labelled rows. Those with nothing to say are left out.
function labelled(rows) {
  const filled = Object.entries(rows).filter(([, value]) => nodes([value]).length);
  return el("dl", filled.map(([label, value]) => [el("dt", label), el("dd", value)]));
}

function factList(facts) {
  return facts && el("div.facts", facts.map(([name, value]) => el("span", el("i", name), " ", value)));
}

function button(label, onclick) {
  return el("button", { type: "button", onclick }, label);
}

// Each value with how often it occurs, the commonest first.
function tally(values) {
  const counts = new Map();
  for (const value of values) counts.set(value, (counts.get(value) ?? 0) + 1);
  return [...counts].sort((a, b) => b[1] - a[1]);
}

function sum(numbers) {
  return numbers.reduce((a, b) => a + b, 0);
}
