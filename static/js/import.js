// The import page: choose, check, wait, and read the summary.

import { previewCard } from "./import-preview.js";
import { Refusal, api, element, follow, pageData } from "./page.js";

const SHOWN_FILES = 10; // besides tables and files with problems
const data = pageData("data");
const { words } = data;
const part = (id) => document.getElementById(id);
const filled = (text, values) => text.replace(/\{(\w+)\}/g, (_, name) => values[name]);

let upload = null;
let readings = [];
let latest = 0; // of the requests for a preview
let cancel = null;

function show(step, error = "") {
  for (const id of ["choose", "check", "working", "done"]) part(id).hidden = id !== step;
  part("error").textContent = error;
  part("error").hidden = !error;
}

function fail(error) {
  const said = error instanceof Refusal ? error.message : words.offline;
  show(upload ? "check" : "choose", error.name === "AbortError" ? "" : said);
}

function working(stage, share) {
  show("working");
  part("stage").textContent = stage;
  if (share) part("progress").value = share;
  else part("progress").removeAttribute("value");
}

/** fetch() cannot report an upload's progress. */
function send(form) {
  return new Promise((resolve, reject) => {
    const request = new XMLHttpRequest();
    request.open("POST", data.preview);
    request.responseType = "json";
    request.setRequestHeader("X-CSRFToken", document.querySelector("[name=csrfmiddlewaretoken]").value);
    request.upload.onprogress = ({ loaded, total }) => working(words.uploading, loaded < total && loaded / total);
    request.onload = () => (request.status === 200 ? resolve(request.response) : reject(new Refusal(request.status, request.response)));
    request.onerror = () => reject(new Error());
    request.onabort = () => reject(new DOMException("", "AbortError"));
    cancel = () => request.abort();
    working(words.uploading);
    request.send(form);
  });
}

async function receive(form) {
  upload = null;
  const reply = await send(form);
  upload = reply.upload;
  readings = reply.files.map(() => ({}));
  check(reply.files);
  part("start").focus();
}

function chooseFiles(files) {
  const large = files.find((file) => file.size > data.largest);
  if (large) return show("choose", filled(words.tooLarge, { file: large.name, limit: data.largest / 2 ** 20 }));
  const form = new FormData();
  for (const file of files) form.append("files", file);
  if (files.length) receive(form).catch(fail);
}

function check(files) {
  const focused = document.activeElement.id;
  const cards = files.flatMap((file, n) =>
    n < SHOWN_FILES || file.error || file.columns || file.members ? previewCard(file, n, readings[n], data, (change) => correct(n, change).catch(fail)) : [],
  );
  const count = files.length - cards.length;
  part("previews").replaceChildren(...cards, count ? element("p", { class: "muted" }, filled(words.more, { count })) : "");
  part("start").disabled = files.some((file) => file.error);
  show("check");
  part(focused)?.focus();
}

async function correct(number, change) {
  Object.assign(readings[number], change);
  part("start").disabled = true;
  const request = ++latest;
  const reply = await api(data.preview, { upload, readings });
  if (request === latest) check(reply.files);
}

async function start() {
  cancel = null;
  working(words.waiting);
  await watch((await api(data.import, { upload, readings })).url);
}

async function watch(url) {
  cancel = () => api(`${url}cancel/`, {}).catch(fail);
  const job = await follow(url, ({ state, worker, progress }) =>
    working(state !== "queued" ? words.importing : worker ? words.waiting : words.noWorker, progress),
  );
  if (job.state === "done") summarise(job.result);
  else show(upload ? "check" : "choose", job.error ? `${job.error} ${words.nothing}` : words.cancelled);
}

function summarise(result) {
  const has = (name) => Boolean(result[name].length ?? result[name]);
  for (const node of part("done").querySelectorAll("[data-value]")) {
    const value = result[node.dataset.value];
    node.textContent = Array.isArray(value) ? value.join(", ") : value.toLocaleString(document.documentElement.lang);
  }
  for (const node of part("done").querySelectorAll("[data-if]")) node.hidden = !has(node.dataset.if);
  for (const node of part("done").querySelectorAll("[data-unless]")) node.hidden = has(node.dataset.unless);
  upload = null;
  part("paste").reset();
  show("done");
  part("done").querySelector(".primary").focus();
}

part("files").addEventListener("change", ({ target }) => {
  chooseFiles([...target.files]);
  target.value = "";
});
part("paste").addEventListener("submit", (event) => {
  event.preventDefault();
  receive(new FormData(event.target)).catch(fail);
});
for (const type of ["dragover", "dragleave", "drop"]) {
  part("choose").addEventListener(type, (event) => {
    if (!event.dataTransfer.types.includes("Files")) return;
    event.preventDefault();
    part("drop").classList.toggle("over", type === "dragover");
    if (type === "drop") chooseFiles([...event.dataTransfer.files]);
  });
}
for (const button of document.querySelectorAll("[data-again]")) button.addEventListener("click", () => show("choose"));
part("start").addEventListener("click", () => start().catch(fail));
part("cancel").addEventListener("click", () => cancel?.());
if (data.running) watch(data.running).catch(fail);
