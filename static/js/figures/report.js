// Draws a report's figures at the width of a printed page. The report inlines this file after plot.js.

import { draw } from "./plot.js";

const WIDTH = 680;

for (const card of document.querySelectorAll("figure")) {
  const figure = JSON.parse(card.querySelector("script").textContent);
  const plot = card.querySelector("[role=img]");
  const width = Math.max(WIDTH, figure.min_width);
  plot.style.zoom = WIDTH / width;
  draw(plot, figure, width);
}
