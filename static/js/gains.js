// Fills in the dashboard's table of gains when its job ends.

import { follow } from "./page.js";

const card = document.getElementById("gains");

if (card?.dataset.job) {
  await follow(card.dataset.job, () => {});
  const reply = await fetch(card.dataset.url);
  if (reply.ok && !reply.redirected) card.outerHTML = await reply.text();
}
