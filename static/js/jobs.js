// Keeps the jobs page current.
import { api } from "./page.js";

const live = document.getElementById("live");
const local = new Intl.DateTimeFormat(document.documentElement.lang, { dateStyle: "medium", timeStyle: "medium" });

function localTimes(root) {
  for (const time of root.querySelectorAll("time")) time.textContent = local.format(new Date(time.dateTime));
}

async function refresh() {
  const response = document.hidden ? null : await fetch(location.href).catch(() => null);
  const page = response?.ok && new DOMParser().parseFromString(await response.text(), "text/html");
  const fresh = page && page.getElementById("live");
  if (fresh) {
    localTimes(fresh);
    const focused = document.activeElement.id;
    if (fresh.innerHTML !== live.innerHTML) live.replaceChildren(...fresh.childNodes);
    if (focused) document.getElementById(focused)?.focus();
  }
  setTimeout(refresh, 1500);
}

live.addEventListener("click", ({ target }) => {
  if (target.dataset.cancel) api(target.dataset.cancel, {});
});
localTimes(live);
setTimeout(refresh, 1500);
