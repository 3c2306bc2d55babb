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
function prose(text) {
  return text.split(/`([^`\n]+)`/).map((part, at) => (at % 2 ? el("code", part) : part));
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

// A section whose content is made when it is first opened. `make` may return a promise.
function fold(selector, summary, make, open = false) {
  const body = el("div.body");
  const node = el(`details${selector}`, el("summary", summary), body);
  let made = false;
  async function show() {
    if (!node.open || made) return;
    made = true;
    try {
      const content = make();
      fill(body, content instanceof Promise ? await content : content);
    } catch (error) {
      fill(body, el("p.alert", `This part cannot be shown (${error.message}). Use a newer browser.`));
    }
  }
  node.addEventListener("toggle", show);
  node.open = open;
  show();
  return node;
}

// Draws `step` items into `holder`, and returns a button that adds more. It keeps the page small.
function paged(holder, items, draw, step) {
  let shown = 0;
  const button = el("button.more", { type: "button", onclick: () => more(Math.max(step, shown), true) });
  function more(count, asked) {
    const added = items.slice(shown, shown + count).map((item, at) => draw(item, shown + at));
    shown += added.length;
    for (const node of added) holder.append(node);
    button.textContent = `Show more (${number(items.length - shown)} left)`;
    button.hidden = shown === items.length;
    if (asked) added[0].querySelector("summary")?.focus();
  }
  more(step, false);
  return button;
}

function pagedList(items, draw, step) {
  const holder = el("div.list");
  return [holder, paged(holder, items, draw, step)];
}

async function copy(text) {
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

function copyButton(label, text) {
  const button = el("button.copy", { type: "button", "aria-live": "polite" }, label);
  button.addEventListener("click", async () => {
    button.textContent = (await copy(text())) ? "Copied" : "Not copied";
    setTimeout(() => (button.textContent = label), 1500);
  });
  return button;
}

// What is copied is always what is shown.
function block(text, selector = "") {
  const shown = el("pre", { tabindex: 0 }, text);
  return el(`div.block${selector}`, shown, copyButton("Copy", () => shown.textContent));
}

// A command is shown exactly or not at all: an altered one could run something else.
function command(text) {
  if (!text) return null;
  if (printable(text) === text) return block(text, ".command");
  return el("p.note", "The command holds control characters. Take it from the JSON report.");
}
