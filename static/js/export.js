// The export page: the counts and the links follow the choice.

import { Refusal, api, follow, pageData } from "./page.js";

const data = pageData("data");
const part = (id) => document.getElementById(id);
const links = document.querySelectorAll("[data-format]");
let latest = 0; // of the requests for counts

function say(error) {
  part("error").textContent = error;
  part("error").hidden = !error;
}

const fail = (error) => say(error instanceof Refusal ? error.message : data.words.offline);

async function update() {
  const choice = new URLSearchParams(new FormData(part("choice")));
  const request = ++latest;
  for (const link of links) link.removeAttribute("href"); // they speak of the earlier choice
  part("files-to-take").ariaBusy = "true";
  const found = await api(`${data.counts}?${choice}`);
  if (request !== latest) return;

  const predictions = choice.get("content") === "predictions";
  for (const node of document.querySelectorAll("[data-count]")) {
    node.textContent = found[node.dataset.count].toLocaleString(document.documentElement.lang);
  }
  part("spoilt").hidden = predictions || !found.blind;
  part("withheld").hidden = !predictions || !found.blind;
  part("predicting").hidden = !predictions || Boolean(found.model?.current);
  part("unmade").hidden = Boolean(found.model);
  part("outdated").hidden = !found.model;
  part("nothing").hidden = found.rows > 0;
  if (!predictions || found.model) for (const link of links) link.href = found.formats[link.dataset.format];
  part("files-to-take").ariaBusy = "false";
}

async function watch(url) {
  part("predict").disabled = true;
  part("progress").hidden = false;
  const job = await follow(url, ({ progress, state, worker }) => {
    part("progress").value = progress;
    say(state === "queued" && !worker ? data.words.noWorker : "");
  });
  part("predict").disabled = false;
  part("progress").hidden = true;
  say(job.error ?? "");
  await update();
}

document.addEventListener("change", ({ target }) => {
  if (target.form !== part("choice")) return;
  say("");
  update().catch(fail);
});
part("predict").addEventListener("click", () =>
  api(data.predict, {})
    .then((job) => watch(job.url))
    .catch(fail),
);
if (data.running) watch(data.running).catch(fail);
