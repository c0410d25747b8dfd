// The review queue: one text is current, and its labels are confirmed or corrected in place.

import { api, Refusal } from "./page.js";

const list = document.getElementById("review");
const suspects = () => [...list.querySelectorAll(".suspect")];
const boxes = (form) => [...form.querySelectorAll("[name=labels]")];
let current = null;
let saving = false;

function select(form) {
  if (!form || form === current) return;
  current?.classList.remove("current");
  current = form;
  form.classList.add("current");
  if (!form.contains(document.activeElement)) form.focus({ preventScroll: true });
  form.scrollIntoView({ block: "nearest" });
}

function nameButton() {
  const words = current.querySelector("[data-same]");
  const changed = boxes(current).some((box) => box.checked !== box.defaultChecked);
  words.textContent = changed ? words.dataset.changed : words.dataset.same;
}

function tick(wanted) {
  for (const box of boxes(current)) box.checked = wanted(box);
  nameButton();
}

/** The list is read again, since one decision may settle a twin too. */
async function save(form) {
  if (saving) return;
  saving = true;
  try {
    await api(form.action, { labels: new FormData(form).getAll("labels") });
    const place = suspects().indexOf(form);
    const page = new DOMParser().parseFromString(await (await fetch(location.href)).text(), "text/html");
    list.replaceChildren(...page.getElementById("review").children);
    select(suspects()[place] ?? suspects().at(-1));
  } catch (error) {
    const offline = document.getElementById("refusal").dataset.offline;
    form.querySelector("[role=alert]").textContent = error instanceof Refusal ? error.message : offline;
  }
  saving = false;
}

/** Keys are bound by their place on the keyboard, so they work in any layout. */
function press(event) {
  if (saving || !current?.isConnected || event.altKey || event.ctrlKey || event.metaKey) return;
  const step = { ArrowUp: -1, ArrowDown: 1 }[event.code];
  const key = event.code.match(/^(?:Digit|Numpad|Key)(.)$/)?.[1].toLowerCase();
  const control =
    boxes(current).find((box) => box.dataset.key === key) ||
    (key === "a" && current.querySelector("[data-adopt]")) ||
    (key === "0" && current.querySelector("[data-clear]")) ||
    (event.key === "Enter" && !event.target.matches("a, button") && current.querySelector("[type=submit]"));
  if (!step && !control) return;
  event.preventDefault();
  if (step) select(suspects()[suspects().indexOf(current) + step]);
  else if (!event.repeat) control.click(); // a key held down must not decide on texts that nobody has read
}

if (list) {
  list.addEventListener("focusin", ({ target }) => target.matches("a") || select(target.closest(".suspect")));
  list.addEventListener("change", nameButton);
  list.addEventListener("click", ({ target }) => {
    if (target.closest("[data-adopt]")) tick((box) => "offered" in box.dataset);
    else if (target.closest("[data-clear]")) tick(() => false);
    else return;
    current.focus({ preventScroll: true }); // so that Enter saves
  });
  list.addEventListener("submit", (event) => {
    event.preventDefault();
    save(event.target);
  });
  addEventListener("keydown", press);
  select(suspects()[0]);
}
