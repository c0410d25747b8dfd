// Draws a report's figures at the width of a printed page. The report inlines this file after plot.js.

import { CONFIG, forScreen } from "./plot.js";

const WIDTH = 680;

for (const card of document.querySelectorAll("figure")) {
  const figure = JSON.parse(card.querySelector("script").textContent);
  const plot = card.querySelector("[role=img]");
  const width = Math.max(WIDTH, figure.min_width);
  plot.style.zoom = WIDTH / width;
  window.Plotly.newPlot(plot, { ...forScreen(figure, width), config: { ...CONFIG, staticPlot: true } });
}
