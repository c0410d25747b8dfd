// Offers fresh figures when a newer version appears. The page never changes under its reader.

import { api } from "./page.js";

const fresh = document.getElementById("fresh");

const timer = setInterval(async () => {
  if (document.hidden) return;
  const reply = await api(fresh.dataset.url).catch(() => null);
  if (!reply?.version || String(reply.version) === fresh.dataset.version) return;
  fresh.firstElementChild.hidden = false;
  clearInterval(timer);
}, 3000);
