// The tables of agreement lead to their texts, as figures do.

import { showTexts } from "./figures/texts.js";

for (const button of document.querySelectorAll("[data-texts]")) {
  button.addEventListener("click", () => showTexts(button.dataset));
}
