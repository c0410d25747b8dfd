// The search page: its form, the progress of indexing, and moving among the lines.

import { api, pageData } from "../page.js";

const setup = pageData("setup");
const form = document.querySelector("form.search");

// An address holds only what was chosen, so that it can be read and shared.
form?.addEventListener("formdata", ({ formData }) => {
  for (const [name, value] of [...formData]) if (value === "") formData.delete(name);
  if (form.querySelector("option[data-none]").selected) formData.set("predicted_none", "1");
  if (formData.get("order") === "random") formData.set("seed", Math.floor(Math.random() * 1e6));
});

async function followIndexing(notice) {
  let corpus;
  do {
    await new Promise((resolve) => setTimeout(resolve, 1500));
    corpus = (await api(`${setup.api}search/?unit=0`).catch(() => null))?.corpus;
    if (corpus) {
      notice.querySelector("progress").value = corpus.indexed;
      notice.querySelector("b").textContent = corpus.indexed.toLocaleString(document.documentElement.lang);
    }
  } while (!corpus || corpus.indexed < corpus.documents);
  notice.querySelector("[data-unfinished]").hidden = true;
  notice.querySelector("[data-finished]").hidden = false;
  // A reload would lose a query that is being typed, or the reader's place among the lines.
  const query = form.elements.q;
  if (!document.querySelector(".lines") && query.value === query.defaultValue) location.reload();
}

const indexing = document.getElementById("indexing");
if (indexing) followIndexing(indexing);

document.addEventListener("keydown", (event) => {
  if (!form || event.altKey || event.ctrlKey || event.metaKey || event.target.closest("#editor")) return;
  const query = form.elements.q;
  const typing = event.target.matches("input, select, textarea");
  const line = event.target.closest(".lines > li");
  const first = event.target === query || event.target === document.body ? document.querySelector(".lines > li") : null;
  const target = {
    ArrowDown: line ? line.nextElementSibling : first,
    ArrowUp: line && (line.previousElementSibling ?? query),
    Slash: !typing && query,
  }[event.code];
  if (!target) return;
  event.preventDefault();
  target.focus();
  if (target === query) query.select();
});
