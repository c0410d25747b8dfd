// Draws every figure on the page, and works its buttons and clicks.

import { download, element } from "../page.js";
import { draw, forImage, plotly } from "./plot.js";
import { showTexts } from "./texts.js";

const numbers = new Intl.NumberFormat(document.documentElement.lang, { maximumFractionDigits: 3 });

function follow(lead) {
  if (lead?.texts) showTexts(lead);
  else if (lead) location.assign(lead.page);
}

function table({ columns, rows, leads }) {
  const classes = columns.map((_, n) => rows.some((row) => typeof row[n] === "number") && "number");
  const line = (row, r) => {
    const cells = row.map((cell) => (typeof cell === "number" ? numbers.format(cell) : (cell ?? "—")));
    if (leads[r]) {
      cells[0] = element("button", { class: "link" }, cells[0]);
      cells[0].addEventListener("click", () => follow(leads[r]));
    }
    return element("tr", {}, cells.map((cell, n) => element("td", { class: classes[n] }, cell)));
  };
  const head = element("tr", {}, columns.map((name, n) => element("th", { class: classes[n] }, name)));
  return element("table", { class: "small" }, element("thead", {}, head), element("tbody", {}, rows.map(line)));
}

async function save(figure, format) {
  if (format === "csv") {
    // The byte order mark tells spreadsheets that the file is in UTF-8.
    download(`${figure.name}.csv`, "text/csv", `\ufeff${figure.csv}`);
    return;
  }
  const image = forImage(figure);
  const { width, height } = image.layout;
  (await plotly()).downloadImage(image, { format, width, height, filename: figure.name, scale: format === "png" ? 3 : 1 });
}

async function mount(card) {
  const figure = JSON.parse(card.querySelector("script").textContent);
  const frame = card.querySelector(".figure-plot");
  const plot = frame.firstElementChild;
  const sheet = card.querySelector(".figure-table");
  const leadOf = (event) => figure.leads[event.points[0].customdata];
  const redraw = () => {
    frame.tabIndex = frame.clientWidth < figure.min_width ? 0 : -1; // so that the keyboard can scroll it
    return frame.hidden || draw(plot, figure, Math.max(frame.clientWidth, figure.min_width));
  };

  await redraw();
  plot.on("plotly_click", (event) => follow(leadOf(event)));
  plot.on("plotly_hover", (event) => plot.classList.toggle("leads", Boolean(leadOf(event))));
  plot.on("plotly_unhover", () => plot.classList.remove("leads"));
  addEventListener("themechange", redraw);
  new ResizeObserver(() => requestAnimationFrame(redraw)).observe(frame);

  for (const button of card.querySelectorAll("[data-save]")) {
    button.addEventListener("click", () => save(figure, button.dataset.save));
  }
  card.querySelector("[data-table]").addEventListener("click", ({ currentTarget }) => {
    sheet.replaceChildren(table(figure));
    sheet.style.height = plot.style.minHeight;
    frame.hidden = sheet.hidden;
    sheet.hidden = !sheet.hidden;
    currentTarget.ariaPressed = String(frame.hidden);
  });
}

document.querySelectorAll(".figure").forEach(mount);
