// Ablation over the corpus: the choice of label, and accepting draft templates.

import { showTexts } from "../figures/texts.js";
import { api, Refusal } from "../page.js";

const drafts = document.getElementById("drafts");

async function accept(button) {
  const row = button.closest("tr");
  const notice = drafts.querySelector("[role=alert]");
  button.disabled = notice.hidden = true;
  try {
    const { saved } = await api(drafts.dataset.api, { text: row.dataset.text });
    const link = row.querySelector("a");
    link.href = `${drafts.dataset.workbench}?${new URLSearchParams({ template: saved.name })}`;
    row.querySelector("[data-offer]").hidden = true;
    link.hidden = false;
    link.focus();
    if (button.dataset.accept === "open") link.click();
  } catch (error) {
    notice.textContent = error instanceof Refusal ? error.message : notice.dataset.offline;
    button.disabled = notice.hidden = false;
    notice.scrollIntoView({ block: "nearest" });
  }
}

drafts.addEventListener("click", ({ target }) => {
  if ("accept" in target.dataset) accept(target);
  else if (target.dataset.texts) showTexts(target.dataset);
});
document.getElementById("label-choice").addEventListener("change", ({ currentTarget }) => currentTarget.submit());
