// Sections and lists that are drawn only as far as someone looks. `key` names each in the view.

// "Show more" adds at most this many first parts at once, so that it never takes long.
const MOST_STEPS = 4;

// `make` draws the content when the section is first opened. It may return a promise.
function fold(selector, key, summary, make, open = false) {
  const body = el("div.body");
  const node = el(`details${selector}`, el("summary", summary), body);
  let made = false;
  function fail(error) {
    fill(body, el("p.alert", `This part cannot be shown (${error.message}). Use a newer browser.`));
  }
  function show() {
    if (!node.open || made) return;
    made = true;
    const content = make();
    if (content instanceof Promise) whileLoading(content.then((value) => fill(body, value), fail));
    else fill(body, content);
  }
  node.addEventListener("toggle", () => {
    if (!node.isConnected) return;
    if (node.open === open) delete view.open[key];
    else view.open[key] = node.open;
    saveView();
    show();
  });
  node.open = view.open[key] ?? open;
  show();
  return node;
}

// Draws `step` items into `holder`, and returns a button that adds more.
function paged(holder, key, items, draw, step) {
  let shown = 0;
  function add(count) {
    const added = items.slice(shown, shown + count).map((item, at) => draw(item, shown + at));
    shown += added.length;
    holder.append(...added);
    more.textContent = `Show more (${number(items.length - shown)} left)`;
    more.hidden = shown === items.length;
    return added;
  }
  function onclick() {
    const [first] = add(Math.min(shown, MOST_STEPS * step));
    first.querySelector("summary")?.focus();
    view.shown[key] = shown;
    saveView();
  }
  const more = el("button.more", { type: "button", onclick });
  add(view.shown[key] ?? step);
  return more;
}

function pagedList(key, items, draw, step) {
  const holder = el("div.list");
  return [holder, paged(holder, key, items, draw, step)];
}
