// Sphinx empties the history's state as the page gets ready, so it has to be read before that.
const STATE_ON_ARRIVAL = history.state;

// Show a figure over the whole window. It is the figure itself, so its sliders keep working.
document.addEventListener("DOMContentLoaded", () => {
  const make = (tag, properties) => Object.assign(document.createElement(tag), properties);
  const dialog = make("dialog", { className: "enlarged", ariaLabel: "Enlarged figure" });
  const bar = make("div", { className: "enlarged-bar" });
  const hint = make("span", { textContent: "Scroll to see the rest" });
  const less = make("button", { className: "enlarge", textContent: "−", ariaLabel: "Zoom out" });
  const more = make("button", { className: "enlarge", textContent: "+", ariaLabel: "Zoom in" });
  const close = make("button", { className: "enlarge", textContent: "Close" });
  bar.append(hint, less, more, close);
  dialog.append(bar);

  const ZOOMS = [1, 1.5, 2.25, 3.4];
  const figures = [];
  let shown = null;

  // The panels get what the sliders and the caption's first lines leave, in the grid that makes
  // them largest. If that is smaller than on the page, they fill the width and scroll instead.
  const fit = () => {
    if (!shown) return;
    const { figure, picture, zoom, onPage } = shown;
    const panels = [...picture.children];
    const caption = figure.querySelector("figcaption").offsetHeight;
    const controls = figure.offsetHeight - picture.offsetHeight - caption;
    const height = dialog.clientHeight - bar.offsetHeight - controls - Math.min(caption, 64) - 8;
    const shape = Math.min(...panels.map(({ viewBox: { baseVal: box } }) => box.width / box.height));
    const widths = panels.map((_, i) =>
      Math.min(picture.offsetWidth / (i + 1), (shape * height) / Math.ceil(panels.length / (i + 1))),
    );
    const lay = (columns, width) => {
      dialog.style.setProperty("--columns", columns);
      dialog.style.setProperty("--panel", `${width * ZOOMS[zoom]}px`);
    };
    dialog.style.setProperty("--room", `${height}px`);
    const best = Math.max(...widths);
    const least = Math.min(onPage, picture.offsetWidth);
    if (best - 1 >= least) lay(widths.indexOf(best) + 1, best - 1);
    else {
      const rows = Math.ceil(panels.length / Math.floor(picture.offsetWidth / least));
      const columns = Math.ceil(panels.length / rows);
      const filling = () => Math.min(picture.clientWidth / columns, shape * height);
      // Twice, because the first may bring a scroll bar.
      lay(columns, filling());
      lay(columns, Math.max(least, filling()));
    }
    const whole = zoom === 0 && picture.scrollHeight <= picture.clientHeight + 1;
    hint.style.visibility = whole ? "hidden" : "";
    less.ariaDisabled = zoom === 0;
    more.ariaDisabled = zoom === ZOOMS.length - 1;
  };

  // The middle of the view stays where it is.
  const zoomBy = (step) => {
    const { picture: p } = shown;
    const x = (p.scrollLeft + p.clientWidth / 2) / p.scrollWidth;
    const y = (p.scrollTop + p.clientHeight / 2) / p.scrollHeight;
    shown.zoom = Math.max(0, Math.min(shown.zoom + step, ZOOMS.length - 1));
    fit();
    p.scrollTo(x * p.scrollWidth - p.clientWidth / 2, y * p.scrollHeight - p.clientHeight / 2);
  };

  // An open figure is a step in the history, so that Back closes it. The step's state says which
  // figure it is, and how far down the window it stood.
  const open = ({ enlarged, top }) => {
    const { place, figure, picture } = figures[enlarged];
    const onPage = Math.max(...[...picture.children].map((p) => p.getBoundingClientRect().width));
    // This keeps the figure's room meanwhile, so that the page stays where it is.
    place.style.height = `${place.getBoundingClientRect().height}px`;
    shown = { ...figures[enlarged], top, onPage, zoom: 0 };
    dialog.append(figure);
    place.append(dialog);
    dialog.showModal();
    picture.tabIndex = 0;
    fit();
    picture.focus({ preventScroll: true });
  };

  const enlarge = (index) => {
    const state = { enlarged: index, top: figures[index].place.getBoundingClientRect().top };
    // Coming back to this step, the browser would scroll to the section that the address names.
    history.scrollRestoration = "manual";
    history.pushState(state, "");
    history.scrollRestoration = "auto";
    open(state);
  };

  const putBack = () => {
    if (!shown) return;
    const { place, button, figure, picture, top } = shown;
    shown = null;
    dialog.close();
    picture.removeAttribute("tabindex");
    place.append(figure);
    place.style.height = "";
    button.focus({ preventScroll: true });
    // A reload, or a turn of the phone, may have moved the page underneath.
    scrollBy(0, place.getBoundingClientRect().top - top);
  };

  const stepIsEnlarged = () => history.state?.enlarged in figures;
  const followHistory = () => {
    putBack();
    if (stepIsEnlarged()) open(history.state);
    // The browser looks at this just after popstate.
    else setTimeout(() => (history.scrollRestoration = "auto"));
  };

  // For a moment this covers where Close was, or a double tap would press what lies beneath.
  const shield = () => {
    const cover = make("div", { className: "enlarged-shield" });
    const box = close.getBoundingClientRect();
    for (const side of ["top", "left", "width", "height"]) cover.style[side] = `${box[side]}px`;
    cover.addEventListener("mousedown", (event) => event.preventDefault());
    document.body.append(cover);
    setTimeout(() => cover.remove(), 500);
  };

  less.addEventListener("click", () => zoomBy(-1));
  more.addEventListener("click", () => zoomBy(1));
  close.addEventListener("click", () => {
    shield();
    putBack();
  });
  addEventListener("resize", fit);
  addEventListener("popstate", followHistory);
  addEventListener("beforeprint", putBack);
  // After a reload the figure opens again, once its caption has been typeset.
  addEventListener("load", async () => {
    if (STATE_ON_ARRIVAL?.enlarged in figures) history.replaceState(STATE_ON_ARRIVAL, "");
    await MathJax.startup.promise;
    if (!shown && stepIsEnlarged()) open(history.state);
  });
  dialog.addEventListener("close", () => {
    if (dialog.open) return;
    putBack();
    if (stepIsEnlarged()) history.back();
  });
  dialog.addEventListener("keydown", (event) => {
    // The theme turns the page on the arrow keys.
    event.stopPropagation();
    if (/^(Arrow|Page|Home|End)/.test(event.key)) shown.picture.focus({ preventScroll: true });
  });

  for (const figure of document.querySelectorAll(".bd-article .book-figure")) {
    const place = make("div", { className: "figure-place" });
    const button = make("button", { className: "enlarge", textContent: "Enlarge" });
    const picture = figure.querySelector("[role=img]");
    figure.before(place);
    place.append(button, figure);
    const index = figures.push({ place, button, figure, picture }) - 1;
    button.addEventListener("click", () => enlarge(index));
    // A finger lands on a picture by chance, so only a mouse opens it there.
    picture.addEventListener("click", ({ pointerType }) => {
      if (pointerType === "mouse" && !shown) button.click();
    });
  }
});
