// What the reader has chosen and opened, and the sections and lists that are drawn only as far as
// that. The tab's history keeps it, for Back and Reload. A `key` names each part in `view`.

const SAVE_AFTER_MS = 100;
const view = {};
// Sections whose content is still being unpacked. The page has its height once they are done.
const loading = new Set();
const foldKeys = new WeakMap();
let saveTimer;

// Takes the view of the current history entry. Returns whether it had one.
function loadView() {
  clearTimeout(saveTimer);
  const filter = { query: "", filters: {}, wholeWords: false };
  const place = { open: {}, shown: {}, picked: null, pictures: false, scrolled: {}, focused: null };
  Object.assign(view, filter, place, history.state);
  return Boolean(history.state);
}

// Browsers limit how often a page may write to its history.
function saveView() {
  clearTimeout(saveTimer);
  saveTimer = setTimeout(() => {
    try {
      history.replaceState(view, "");
    } catch {
      // A sandboxed viewer has no history to write to.
    }
  }, SAVE_AFTER_MS);
}

function trackLoading(promise) {
  const done = promise.finally(() => loading.delete(done));
  loading.add(done);
}

// What scrolls, by name: the page, and the column of pictures.
function listScrollers() {
  const all = { page: document.scrollingElement, pictures: document.querySelector(".pictures") };
  return Object.entries(all).filter(([, node]) => node);
}

function saveScroll() {
  for (const [name, node] of listScrollers()) view.scrolled[name] = node.scrollTop;
  saveView();
}

// The focus is kept as the section that holds it.
function saveFocus({ target }) {
  view.focused = foldKeys.get(target.closest?.("details")) ?? null;
  saveView();
}

async function restorePlace() {
  const { scrolled, focused } = structuredClone(view);
  while (loading.size) await Promise.allSettled(loading);
  const folds = [...document.querySelectorAll("details")];
  folds.find((fold) => foldKeys.get(fold) === focused)?.firstChild.focus({ preventScroll: true });
  for (const [name, node] of listScrollers()) node.scrollTop = scrolled[name] ?? 0;
}

function watchPlace() {
  history.scrollRestoration = "manual";
  addEventListener("scroll", saveScroll, { capture: true, passive: true });
  addEventListener("focusin", saveFocus);
}

// "Show more" adds at most this many first parts at once, so that it never takes long.
const MOST_STEPS = 4;

// `make` draws the content when the section is first opened. It may return a promise.
function drawFold(selector, key, summary, make, open = false) {
  const body = el("div.body");
  const node = el(`details${selector}`, el("summary", summary), body);
  foldKeys.set(node, key);
  let made = false;
  function fail(error) {
    fill(body, el("p.alert", `This part cannot be shown (${error.message}). Use a newer browser.`));
  }
  function show() {
    if (!node.open || made) return;
    made = true;
    const content = make();
    if (content instanceof Promise) trackLoading(content.then((value) => fill(body, value), fail));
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

// The browser's own event comes too late for a caller that goes on to measure the content.
function openFold(node) {
  node.open = true;
  node.dispatchEvent(new Event("toggle"));
}

// Draws `step` items into `holder`, and returns a button that adds more.
function appendPaged(holder, key, items, draw, step) {
  let shown = 0;
  function add(count) {
    const added = items.slice(shown, shown + count).map((item, index) => draw(item, shown + index));
    shown += added.length;
    holder.append(...added);
    more.textContent = `Show more (${formatNumber(items.length - shown)} left)`;
    more.hidden = shown === items.length;
    return added;
  }
  function onclick() {
    const [first] = add(Math.min(shown, MOST_STEPS * step));
    // The button moves on or goes away, so the reader continues at what it added.
    const start = first.querySelector("summary, [tabindex]") ?? first;
    if (!start.matches("summary, [tabindex]")) start.tabIndex = -1;
    start.focus();
    view.shown[key] = shown;
    saveView();
  }
  const more = el("button.more", { type: "button", onclick });
  add(view.shown[key] ?? step);
  return more;
}

function drawPagedList(key, items, draw, step) {
  const holder = el("div.list");
  return [holder, appendPaged(holder, key, items, draw, step)];
}
