// The guidelines' editor: a live preview, and examples from the corpus to insert at the cursor.
import { api, element } from "./page.js";

const [editor, finder, found, preview, failure] = ["editor", "finder", "found", "preview", "failure"].map((id) =>
  document.getElementById(id),
);
const { text } = editor.elements;
let unsaved = "unsaved" in editor.dataset;

/** Asks now, and again once typing pauses. Only the latest reply is shown. */
function live(ask, show) {
  let timer;
  let latest;
  async function update() {
    const request = (latest = ask());
    try {
      const reply = await request;
      failure.hidden = true;
      if (request === latest) show(reply);
    } catch (error) {
      failure.textContent = error.message;
      failure.hidden = false;
    }
  }
  update();
  return () => {
    clearTimeout(timer);
    timer = setTimeout(update, 250);
  };
}

function insert(markdown) {
  const lineEnd = text.value.indexOf("\n", text.selectionEnd);
  const at = lineEnd < 0 ? text.value.length : lineEnd;
  text.setRangeText(`${at && text.value[at - 1] !== "\n" ? "\n" : ""}${markdown}\n`, at, at, "end");
  text.dispatchEvent(new Event("input"));
  text.focus();
}

// The server escapes all that people wrote, so its HTML can be shown as it is.
function offered({ html, markdown }) {
  const button = element("button", { type: "button" }, found.dataset.insert);
  button.addEventListener("click", () => insert(markdown));
  const row = element("li");
  row.innerHTML = html;
  row.append(button);
  return row;
}

const redraw = live(
  () => api(editor.dataset.preview, { text: text.value }),
  ({ html }) => (preview.innerHTML = html),
);
const search = live(
  () => api(`${finder.action}?${new URLSearchParams(new FormData(finder))}`),
  ({ examples }) => {
    found.replaceChildren(...examples.map(offered));
    document.getElementById("nothing").hidden = examples.length > 0;
  },
);

text.addEventListener("input", () => {
  unsaved = true;
  redraw();
});
finder.addEventListener("input", search);
finder.addEventListener("submit", (event) => event.preventDefault());
editor.addEventListener("submit", () => (unsaved = false));
window.addEventListener("beforeunload", (event) => unsaved && event.preventDefault());
