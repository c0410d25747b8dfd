// The buttons that train models and choose among them.

import { api, follow, Refusal } from "./page.js";

function report(box, message, failed = false) {
  const status = box.querySelector("[role=status]");
  status.textContent = message;
  status.classList.toggle("bad", failed);
}

function showError(error) {
  const toast = document.getElementById("refusal");
  const notice = toast.firstElementChild;
  notice.textContent = error instanceof Refusal ? error.message : toast.dataset.offline;
  notice.hidden = false;
  setTimeout(() => (notice.hidden = true), 8000);
}

/** Follow the box's job, or a new one if it has none. */
async function train(box) {
  const start = box.querySelector("[data-start]");
  const cancel = box.querySelector("[data-cancel]");
  const bar = box.querySelector("progress");
  const settings = JSON.parse(box.querySelector("script").textContent);
  start.disabled = true;
  try {
    box.dataset.job ??= (await api(box.dataset.train, { model: box.dataset.model, settings })).url;
    start.hidden = true;
    bar.hidden = cancel.hidden = cancel.disabled = false;
    const job = await follow(box.dataset.job, ({ state, progress, worker }) => {
      bar.value = progress;
      if (state === "running") report(box, `${box.dataset.running} ${Math.round(100 * progress)}%`);
      if (state === "queued") report(box, worker ? box.dataset.queued : box.dataset.noWorker);
    });
    if (job.state === "done") return location.reload();
    report(box, job.state === "failed" ? job.error : box.dataset.cancelled, job.state === "failed");
  } catch (error) {
    showError(error);
  }
  delete box.dataset.job;
  bar.hidden = cancel.hidden = true;
  start.hidden = start.disabled = false;
}

for (const box of document.querySelectorAll(".training")) {
  box.querySelector("[data-start]").addEventListener("click", () => train(box));
  box.querySelector("[data-cancel]").addEventListener("click", ({ currentTarget: button }) => {
    button.disabled = true;
    api(`${box.dataset.job}cancel/`, {}).catch((error) => {
      button.disabled = false;
      showError(error);
    });
  });
  if (box.dataset.job) train(box);
}

for (const button of document.querySelectorAll("[data-post]")) {
  const { post, model, confirm: question } = button.dataset;
  button.addEventListener("click", () => {
    if (!question || confirm(question)) api(post, { model }).then(() => location.reload(), showError);
  });
}
