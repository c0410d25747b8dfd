// A list of texts, of which one is current and is decided in place. The review queue and adjudication share it.

import { api, Refusal } from "./page.js";

export const list = document.getElementById("review");
export const suspects = () => [...list.querySelectorAll(".suspect")];
export const boxes = (name = "labels") => [...current.querySelectorAll(`[name=${name}]`)];
export let current = null;
export let saving = false;

export function select(form) {
  if (!form || form === current) return;
  current?.classList.remove("current");
  current = form;
  form.classList.add("current");
  if (!form.contains(document.activeElement)) form.focus({ preventScroll: true });
  form.scrollIntoView({ block: "nearest" });
  form.dispatchEvent(new Event("change", { bubbles: true }));
}

export const step = (by) => select(suspects()[suspects().indexOf(current) + by]);

export function tick(wanted, name) {
  for (const box of boxes(name)) box.checked = wanted(box);
  current.focus({ preventScroll: true }); // so that Enter saves
  current.dispatchEvent(new Event("change", { bubbles: true }));
}

export function warn(message) {
  const own = current?.isConnected && current.querySelector("[role=alert]");
  const place = own || document.querySelector("#refusal .notice");
  place.textContent = message;
  place.hidden = false;
}

/** Gives the server's reply, or null. The list is read again from `address`, since one decision may settle others. */
export async function save(url, body, address = location.href) {
  if (saving) return null;
  saving = true;
  let reply = null;
  try {
    reply = await api(url, body);
    const place = Math.max(0, suspects().indexOf(current));
    const page = new DOMParser().parseFromString(await (await fetch(address)).text(), "text/html");
    list.replaceChildren(...page.getElementById("review").children);
    select(suspects()[place] ?? suspects().at(-1));
  } catch (error) {
    warn(error instanceof Refusal ? error.message : document.getElementById("refusal").dataset.offline);
  }
  saving = false;
  return reply;
}

export function begin({ press, submit, change }) {
  list.addEventListener("focusin", ({ target }) => target.matches("a") || select(target.closest(".suspect")));
  list.addEventListener("change", change);
  list.addEventListener("click", ({ target }) => target.closest("[data-clear]") && tick(() => false));
  list.addEventListener("submit", (event) => {
    if (event.target !== current) return;
    event.preventDefault();
    submit();
  });
  addEventListener("keydown", press);
  select(suspects()[0]);
}
