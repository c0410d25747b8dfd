// Has the dashboard's table of gains measured when it is out of date, and fills it in.

import { follow } from "./page.js";

const card = () => document.getElementById("gains");

async function reload() {
  const reply = await fetch(card().dataset.url);
  if (reply.ok && !reply.redirected) card().outerHTML = await reply.text();
}

if (card()?.hasAttribute("data-due")) await reload();
if (card()?.dataset.job) await follow(card().dataset.job, () => {}).then(reload);
