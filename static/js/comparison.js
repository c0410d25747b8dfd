// The comparison page's choices, and the texts on which two models differ.

import { showTexts } from "./figures/texts.js";

for (const select of document.querySelectorAll("select[form=choice]")) {
  select.addEventListener("change", () => {
    select.form.action = select.name === "label" ? "" : "#difference";
    select.form.submit();
  });
}

for (const button of document.querySelectorAll("[data-texts]")) {
  const title = button.querySelector("span").textContent;
  button.addEventListener("click", () => showTexts({ title, texts: button.dataset.texts }));
}
