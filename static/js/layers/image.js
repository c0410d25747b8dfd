// The maps as a file, drawn by Plotly like every other figure's image.

import { forImage, plotly } from "../figures/plot.js";
import { fitted, OPACITY, radiusFor } from "./scatter.js";

const WIDTH = 860;
const RUNS = 8; // a class is drawn in this many turns, so that none covers another

/** `maps` is one or many `{points, title}`. */
export async function saveImage(maps, { order, colouring }, { title, caveat, format }) {
  const across = Math.min(4, maps.length);
  const [width, height] = [WIDTH / across, (maps.length > 1 ? 0.9 : 0.62) * (WIDTH / across)];
  const tall = height * Math.ceil(maps.length / across);
  const corner = (n) => [width * (n % across), height * Math.floor(n / across)];
  const places = maps.map(({ points }) => fitted(points, width, height - 16, 12));
  const along = (axis, texts) => places.flatMap((map, n) => texts.map((text) => corner(n)[axis] + 16 * axis + map[2 * text + axis]));
  const size = 1.6 * radiusFor(maps[0].points.length, width, height);
  const traces = [];
  for (const [kind, look] of colouring.classes.entries()) {
    const marker = { color: look.colour, symbol: look.symbol, size, opacity: OPACITY };
    const own = order.filter((text) => colouring.of[text] === kind);
    for (let run = 0; run < Math.min(RUNS, own.length); run++) {
      const texts = own.filter((_, n) => n % RUNS === run);
      const trace = { mode: "markers", x: along(0, texts), y: along(1, texts), marker, name: look.title };
      traces.push({ ...trace, showlegend: !run, legendrank: kind, turn: look.faint ? -1 : run });
    }
  }
  traces.sort((a, b) => a.turn - b.turn);
  const heading = { showarrow: false, xanchor: "left", yanchor: "top" };
  const longest = Math.max(...colouring.classes.map((look) => look.title.length));
  const legendLines = Math.ceil(colouring.classes.length / Math.max(1, Math.floor(WIDTH / (50 + 7 * longest))));
  const layout = {
    height: tall + 30 + 20 * legendLines,
    showlegend: true,
    legend: { y: 0, yanchor: "top", itemsizing: "constant", title: { text: colouring.title, side: "top" } },
    xaxis: { visible: false, range: [0, WIDTH] },
    yaxis: { visible: false, range: [tall, 0], scaleanchor: "x" },
    annotations: maps.map((map, n) => ({ ...heading, text: map.title, x: corner(n)[0], y: corner(n)[1] })),
  };
  const image = forImage({ title, caveat, traces, layout, min_width: 0 });
  const file = { format, filename: "layers-map", scale: format === "png" ? 3 : 1 };
  return (await plotly()).downloadImage(image, { ...file, width: image.layout.width, height: image.layout.height });
}
