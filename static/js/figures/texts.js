// The dialog that lists the texts behind a point.

import { element } from "../page.js";

const dialog = document.getElementById("texts");
const body = dialog.querySelector(".texts-body");
let address;

async function load(url) {
  address = url;
  body.ariaBusy = "true";
  const response = await fetch(url, { redirect: "error" }).catch(() => null);
  const fragment = response?.ok ? await response.text() : null;
  if (address !== url) return;
  // The server's template has escaped the texts.
  if (fragment) body.innerHTML = fragment;
  else body.replaceChildren(element("p", { class: "notice error" }, dialog.dataset.failed));
  body.ariaBusy = "false";
  body.scrollTop = 0;
  body.focus();
}

export function showTexts({ title, texts }) {
  dialog.querySelector("h2").textContent = title;
  body.replaceChildren();
  dialog.showModal();
  load(new URL(texts, location.href));
}

body.addEventListener("click", (event) => {
  const link = event.target.closest(".pages a");
  if (!link) return;
  event.preventDefault();
  load(new URL(link.getAttribute("href"), address));
});
