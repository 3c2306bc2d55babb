// Light or dark: the system's, unless the reader has chosen the other.

const THEME_KEY = "xputriage-theme";
const systemIsDark = matchMedia("(prefers-color-scheme: dark)");
let chosenTheme = withStorage((storage) => storage.getItem(THEME_KEY));

function withStorage(use) {
  try {
    return use(localStorage);
  } catch {
    // A sandboxed viewer has none, so the choice lasts only as long as the page.
    return null;
  }
}

function systemTheme() {
  return systemIsDark.matches ? "dark" : "light";
}

function applyTheme() {
  document.documentElement.dataset.theme = chosenTheme || systemTheme();
}

function switchTheme() {
  const other = document.documentElement.dataset.theme === "dark" ? "light" : "dark";
  chosenTheme = other === systemTheme() ? "" : other;
  withStorage((storage) => storage.setItem(THEME_KEY, chosenTheme));
  applyTheme();
}

function followTheme() {
  systemIsDark.addEventListener("change", applyTheme);
  applyTheme();
}
