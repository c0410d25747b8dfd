// The review queue: a text's labels are confirmed or corrected in place.

import { begin, boxes, current, list, save, saving, step, tick } from "./deciding.js";

function nameButton() {
  const words = current.querySelector("[data-same]");
  const changed = boxes().some((box) => box.checked !== box.defaultChecked);
  words.textContent = changed ? words.dataset.changed : words.dataset.same;
}

/** Keys are bound by their place on the keyboard, so they work in any layout. */
function press(event) {
  if (saving || !current?.isConnected || event.altKey || event.ctrlKey || event.metaKey) return;
  const by = { ArrowUp: -1, ArrowDown: 1 }[event.code];
  const key = event.code.match(/^(?:Digit|Numpad|Key)(.)$/)?.[1].toLowerCase();
  const control =
    boxes().find((box) => box.dataset.key === key) ||
    (key === "a" && current.querySelector("[data-adopt]")) ||
    (key === "0" && current.querySelector("[data-clear]")) ||
    (event.key === "Enter" && !event.target.matches("a, button") && current.querySelector("[type=submit]"));
  if (!by && !control) return;
  event.preventDefault();
  if (by) step(by);
  else if (!event.repeat) control.click(); // a key held down must not decide on texts that nobody has read
}

if (list) {
  list.addEventListener("click", ({ target }) => target.closest("[data-adopt]") && tick((box) => "offered" in box.dataset));
  const submit = () => save(current.action, { labels: new FormData(current).getAll("labels") });
  begin({ press, submit, change: nameButton });
}
