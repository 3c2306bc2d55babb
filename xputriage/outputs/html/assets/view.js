// What the reader has chosen and opened. The tab's history keeps it, for Back and Reload.

const SAVE_AFTER_MS = 100;
const view = {};
// Sections whose content is still being unpacked. The page has its height once they are done.
const loading = new Set();
let saveTimer;

// Takes the view of the current history entry. Returns whether it had one.
function loadView() {
  clearTimeout(saveTimer);
  const filter = { query: "", filters: {}, wholeWords: false };
  const place = { open: {}, shown: {}, picked: null, pictures: false, scrolled: {} };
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

function whileLoading(promise) {
  const done = promise.finally(() => loading.delete(done));
  loading.add(done);
}

// What scrolls, by name: the page, and the column of pictures.
function scrollers() {
  const all = { page: document.scrollingElement, pictures: document.querySelector(".pictures") };
  return Object.entries(all).filter(([, node]) => node);
}

function noteScroll() {
  for (const [name, node] of scrollers()) view.scrolled[name] = node.scrollTop;
  saveView();
}

async function restoreScroll() {
  const scrolled = { ...view.scrolled };
  while (loading.size) await Promise.allSettled(loading);
  for (const [name, node] of scrollers()) node.scrollTop = scrolled[name] ?? 0;
}

function watchScroll() {
  history.scrollRestoration = "manual";
  addEventListener("scroll", noteScroll, { capture: true, passive: true });
}
