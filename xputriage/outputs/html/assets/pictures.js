// The pictures: a column beside the causes, or on a narrow screen a part above them that opens.

const OPEN_GRIDS = 2;
const HAS_PICTURES = report.grids.length > 0 || report.platforms.length > 0;
const pictures = el("section.pictures", { "aria-label": "Pictures" });
const picturesSwitch = el("button.switch", { type: "button", onclick: () => showPictures(!view.pictures) });

function showPictures(isShown) {
  view.pictures = isShown;
  picturesSwitch.setAttribute("aria-expanded", isShown);
  pictures.classList.toggle("shown", isShown);
  saveView();
}

function revealGrid(grid) {
  showPictures(true);
  grid.node.open = true;
  // Its content is drawn once it has opened.
  requestAnimationFrame(() => {
    grid.node.scrollIntoView({ block: "nearest" });
    grid.node.firstChild.focus();
  });
}

function drawPictures(selection) {
  const { ranks } = selection;
  const grids = report.grids.filter((grid) => [...grid.failures].some((f) => ranks.has(f)));
  const platforms = platformsCard(selection);
  const isOpen = (grid, at) => !at || (at < OPEN_GRIDS && grid.mixed);
  fill(pictures, platforms, grids.map((grid, at) => gridCard(grid, ranks, isOpen(grid, at))));
  const parts = [platforms && "causes by platform", grids.length && counted(grids.length, "grid")];
  fill(picturesSwitch, `Pictures: ${parts.filter(Boolean).join(", ")}`);
  picturesSwitch.hidden = !pictures.firstChild;
  showPictures(view.pictures);
}
