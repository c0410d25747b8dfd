// Adds rows to the table of labels.
import { pageData } from "./page.js";

const colours = pageData("colours");
const total = document.getElementById("id_labels-TOTAL_FORMS");
const rows = document.querySelector(".scheme tbody");

document.getElementById("add-label").addEventListener("click", () => {
  const number = Number(total.value);
  rows.insertAdjacentHTML("beforeend", document.getElementById("new-label").innerHTML.replaceAll("__prefix__", number));
  total.value = number + 1;
  rows.lastElementChild.querySelector("[type=color]").value = colours[number % colours.length];
  rows.lastElementChild.querySelector("[type=text]").focus();
});
