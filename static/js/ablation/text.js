// One text's ablation: striking words out, and waiting for the worker's turns.

import { api, pageData, Refusal } from "../page.js";

const data = pageData("data");
const form = document.getElementById("explained");
const byId = (id) => document.getElementById(id);
const typed = document.querySelector(".typed textarea");
const words = new Map([...form.querySelectorAll("[data-word]")].map((word) => [Number(word.dataset.word), word]));
const [value, drop] = data.scale === "log-odds" ? ["log_odds", "log_odds_drop"] : ["probability", "drop"];
const digits = data.scale === "log-odds" ? 2 : 3;
const numbers = new Intl.NumberFormat(document.documentElement.lang, {
  minimumFractionDigits: digits,
  maximumFractionDigits: digits,
  signDisplay: "negative",
});
let struck = new Set();

function fail(error) {
  byId("failure").textContent = error instanceof Refusal ? error.message : byId("failure").dataset.offline;
}

async function strike(chosen) {
  const mine = (struck = new Set(chosen.filter((number) => words.has(number))));
  form.elements.struck.value = [...mine].join(",");
  for (const [number, word] of words) word.ariaPressed = String(mine.has(number));
  byId("restore").disabled = !mine.size;
  byId("failure").textContent = "";
  byId("after").ariaBusy = "true";
  const answer = mine.size ? await api(data.api, { ...data.question, struck: [...mine] }).catch(fail) : null;
  if (struck !== mine) return;
  byId("after").ariaBusy = "false";
  byId("after").textContent = answer ? ` → ${numbers.format(data[value] - answer[drop])}` : "";
  byId("verdict").textContent = byId("verdict").dataset[(answer ?? data).predicted ? "yes" : "no"];
  form.querySelector(".meter").style.setProperty("--now", data.probability - (answer?.drop ?? 0));
}

function submit(changes = {}) {
  for (const [name, given] of Object.entries(changes)) form.elements[name].value = given;
  form.submit();
}

function choose({ dataset }) {
  const number = Number(dataset.word);
  if ("word" in dataset) strike(struck.has(number) ? [...struck].filter((n) => n !== number) : [...struck, number]);
  else if ("clause" in dataset) submit({ clause: dataset.clause, struck: "" });
  else if ("scale" in dataset) submit({ scale: dataset.scale });
}

/** The page is drawn again when the words are ready, and once more with the combinations. */
async function wait() {
  for (;;) {
    const answer = await api(data.api, data.question);
    byId("deletions").textContent = answer.deletions;
    if (answer.pending && (data.painted || !answer.words.length)) continue;
    if (typed.value === typed.defaultValue) submit();
    else typed.addEventListener("blur", () => typed.value === typed.defaultValue && submit());
    return;
  }
}

form.addEventListener("click", ({ target }) => choose(target));
form.addEventListener("keydown", (event) => {
  if (event.target.role !== "button" || ![" ", "Enter"].includes(event.key)) return;
  event.preventDefault();
  choose(event.target);
});
form.elements.label.addEventListener("change", () => submit());
byId("restore").addEventListener("click", () => strike([]));
addEventListener("hashchange", () => {
  const [, chosen] = location.hash.match(/^#words=([\d,]+)$/) ?? [];
  if (!chosen) return;
  history.replaceState(null, "", location.pathname + location.search);
  strike(chosen.split(",").map(Number));
  form.scrollIntoView({ behavior: "smooth", block: "nearest" });
});
// Another version explains the same text, which the address may not hold.
byId("version-choice").addEventListener(
  "change",
  (event) => {
    event.stopPropagation();
    form.action = `?version=${event.target.value}`;
    submit(form.elements.version ? { version: event.target.value } : {});
  },
  { capture: true },
);

byId("before").textContent = numbers.format(data[value]);
const heated = form.querySelector(".heated");
heated.scrollTop = (heated.querySelector(".heat, .own")?.offsetTop ?? 0) - heated.clientHeight / 2;
strike(data.struck.map(Number));
if (data.pending) wait().catch(fail);
