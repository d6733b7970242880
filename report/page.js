"use strict";

// Hiding targets

const hidden = new Set();
const chips = new Map([...document.querySelectorAll("[data-toggle]")].map((chip) => [Number(chip.dataset.toggle), chip]));
const showAll = document.getElementById("show-all");
const hiding = document.head.appendChild(document.createElement("style"));

function hideOnly(series) {
  hidden.clear();
  series.forEach((id) => hidden.add(id));
  chips.forEach((chip, id) => chip.setAttribute("aria-pressed", !hidden.has(id)));
  showAll.hidden = hidden.size === 0;
  document.body.classList.toggle("uncrowded", chips.size - hidden.size <= 12);
  // The answer stays whole: it is still the plan.
  hiding.textContent = series.map((id) => `main > :not(#answer) [data-series="${id}"] { display: none }`).join("\n");
}

chips.forEach((chip, id) => {
  chip.addEventListener("click", () => hideOnly([...chips.keys()].filter((other) => hidden.has(other) !== (other === id))));
  chip.addEventListener("dblclick", () => hideOnly([...chips.keys()].filter((other) => other !== id)));
});
showAll.addEventListener("click", () => hideOnly([]));

// Values under the pointer

const reach = 60; // in a figure's points
const mostLines = 10;
const box = document.getElementById("readout");
const ring = document.createElementNS("http://www.w3.org/2000/svg", "circle");
ring.setAttribute("class", "ring");
ring.setAttribute("r", 4);

const isShown = (value) => !hidden.has(value.s);

function nearest(readouts, at) {
  let best = null;
  let distance = reach;
  for (const readout of readouts) {
    for (const value of readout.v.filter(isShown)) {
      const away = Math.hypot(value.x - at.x, value.y - at.y);
      if (away < distance) [best, distance] = [{ readout, value }, away];
    }
  }
  return best;
}

// Names and values only ever become text nodes.
function describe({ readout, value }) {
  const heading = document.createElement("b");
  heading.textContent = readout.h;
  const away = (other) => Math.hypot(other.x - value.x, other.y - value.y);
  const lines = readout.v.filter(isShown).sort((a, b) => away(a) - away(b)).slice(0, mostLines);
  const table = document.createElement("table");
  for (const line of lines.sort((a, b) => a.x - b.x || a.y - b.y)) {
    const row = table.insertRow();
    row.classList.toggle("nearest", line === value);
    if (line.s) row.insertCell().append(...chips.get(line.s).cloneNode(true).childNodes);
    for (const text of line.t.split("\t")) row.insertCell().textContent = text;
  }
  box.replaceChildren(heading, table);
}

function point(svg, readouts, event) {
  const found = nearest(readouts, new DOMPoint(event.clientX, event.clientY).matrixTransform(svg.getScreenCTM().inverse()));
  if (!found) return stopPointing();
  describe(found);
  ring.setAttribute("cx", found.value.x);
  ring.setAttribute("cy", found.value.y);
  svg.append(ring);
  box.hidden = false;
  box.style.left = 0; // so that it is measured with all the room there is
  const beside = (at, size, room) => Math.max(0, at + 16 + size < room ? at + 16 : at - 16 - size) + "px";
  box.style.left = beside(event.clientX, box.offsetWidth, document.documentElement.clientWidth);
  box.style.top = beside(event.clientY, box.offsetHeight, innerHeight);
}

function stopPointing() {
  box.hidden = true;
  ring.remove();
}

// Saving a figure as it is shown

function copyOf(figure) {
  const svg = figure.querySelector("svg").cloneNode(true);
  svg.querySelector(".ring")?.remove();
  svg.querySelectorAll("[data-series]").forEach((group) => hidden.has(Number(group.dataset.series)) && group.remove());
  return svg;
}

function urlOf(svg) {
  return URL.createObjectURL(new Blob([new XMLSerializer().serializeToString(svg)], { type: "image/svg+xml" }));
}

function download(url, name) {
  Object.assign(document.createElement("a"), { href: url, download: name }).click();
}

const savers = {
  svg: (svg, name) => download(urlOf(svg), name + ".svg"),

  async png(svg, name) {
    const scale = 2;
    const image = Object.assign(new Image(), { src: urlOf(svg) });
    await image.decode();
    const canvas = Object.assign(document.createElement("canvas"), { width: scale * image.width, height: scale * image.height });
    canvas.getContext("2d").drawImage(image, 0, 0, canvas.width, canvas.height);
    canvas.toBlob((blob) => download(URL.createObjectURL(blob), name + ".png"));
  },

  // A browser makes PDF by printing, so the figure is printed alone on a page of its own size.
  pdf(svg) {
    const sheet = Object.assign(document.createElement("div"), { id: "printed" });
    const style = document.createElement("style");
    style.textContent = `@page { size: ${svg.getAttribute("width")} ${svg.getAttribute("height")}; margin: 0 }`;
    sheet.append(style, svg);
    document.getElementById("printed")?.remove();
    document.body.append(sheet);
    addEventListener("afterprint", () => sheet.remove(), { once: true });
    print();
  },
};

for (const figure of document.querySelectorAll("figure")) {
  const svg = figure.querySelector("svg");
  let readouts; // parsed on first use: a page can have thousands of figures
  const show = (event) => point(svg, (readouts ??= JSON.parse(figure.querySelector("script").textContent)), event);
  svg.addEventListener("pointermove", show);
  svg.addEventListener("pointerdown", show);
  svg.addEventListener("pointerleave", stopPointing);
  figure.querySelector(".save").addEventListener("click", ({ target }) => savers[target.dataset.save]?.(copyOf(figure), figure.dataset.name));
}
addEventListener("scroll", stopPointing, { passive: true });

// A link to a folded function unfolds it.
const unfold = () => document.getElementById(location.hash.slice(1))?.setAttribute("open", "");
addEventListener("hashchange", unfold);
unfold();
