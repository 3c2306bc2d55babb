// Text to take away: copy buttons, and the blocks that have one.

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

// `text` is a function, which may return a promise.
function copyButton(label, text) {
  const button = el("button.copy", { type: "button", "aria-live": "polite" }, label);
  button.addEventListener("click", async () => {
    button.textContent = (await copy(await text())) ? "Copied" : "Not copied";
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
function command(text, selector = "") {
  if (!text) return null;
  if (printable(text) === text) return block(text, `.command${selector}`);
  return el("p.note", "The command holds control characters. Take it from the JSON report.");
}
