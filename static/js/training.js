// The buttons that start and follow jobs on models, and choose among versions.

import { api, follow, Refusal } from "./page.js";
import { drawCurves, Tuning } from "./tuning.js";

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

const amount = (value, unit) =>
  new Intl.NumberFormat(document.documentElement.lang, { style: "unit", unit, maximumFractionDigits: 0 }).format(value);

function show(box, { state, progress, worker, details }) {
  const words = box.querySelector("[role=status]").dataset;
  const { stage, downloaded, download_size: size, seconds_left: left } = details;
  const downloading = stage === "download" && size > 0;
  box.querySelector("progress").value = downloading ? downloaded / size : progress;
  if (state === "queued") report(box, worker ? words.queued : words.noWorker);
  if (state !== "running") return;
  let message = `${words[stage] ?? words.running} `;
  message += downloading ? `${Math.round(downloaded / 1e6)} / ${amount(size / 1e6, "megabyte")}` : `${Math.round(100 * progress)}%`;
  if (left) message += ` · ${words.left} ${left < 90 ? amount(left, "second") : amount(left / 60, "minute")}`;
  report(box, message);
  const live = box.querySelector(".live");
  if (live) drawCurves(live, details);
}

function setBusy(box, busy) {
  for (const part of box.querySelectorAll("progress, [data-cancel]")) part.hidden = !busy;
  for (const part of box.querySelectorAll("[data-start], .live, .other-encoders")) {
    part.hidden = busy || !part.matches("button");
  }
  box.querySelector("[data-cancel]").disabled = false;
  box.querySelector(".tuning")?.toggleAttribute("disabled", busy);
}

function offerEncoders(box, failed) {
  const others = box.querySelector(".other-encoders");
  if (!others) return;
  others.hidden = !failed;
  for (const button of others.querySelectorAll("button")) button.hidden = button.dataset.encoder === failed;
}

async function watch(box, url) {
  box.dataset.job = url;
  setBusy(box, true);
  const job = await follow(url, (state) => show(box, state)).catch(showError);
  if (job?.state === "done") return location.reload();
  setBusy(box, false);
  if (!job) return;
  report(box, job.error ?? box.querySelector("[role=status]").dataset.cancelled, job.state === "failed");
  offerEncoders(box, job.failed_encoder);
}

async function start(box, tuning) {
  const button = box.querySelector("[data-start]");
  button.disabled = true;
  report(box, "");
  offerEncoders(box, null);
  try {
    const settings = tuning ? await tuning.settings() : JSON.parse(box.querySelector("script")?.textContent ?? "{}");
    if (settings) await watch(box, (await api(box.dataset.train, { model: box.dataset.model, settings })).url);
  } catch (error) {
    if (tuning && error.status === 400) {
      report(box, error.message, true);
      offerEncoders(box, tuning.encoder);
    } else showError(error);
  }
  button.disabled = false;
}

for (const box of document.querySelectorAll(".training")) {
  const form = box.querySelector(".tuning");
  const tuning = form && new Tuning(form);
  box.querySelector("[data-start]")?.addEventListener("click", () => start(box, tuning));
  for (const button of box.querySelectorAll("[data-encoder]")) {
    button.addEventListener("click", () => {
      tuning.choose(button.dataset.encoder);
      start(box, tuning);
    });
  }
  box.querySelector("[data-cancel]").addEventListener("click", ({ currentTarget: button }) => {
    button.disabled = true;
    api(`${box.dataset.job}cancel/`, {}).catch((error) => {
      button.disabled = false;
      showError(error);
    });
  });
  if (box.dataset.job) watch(box, box.dataset.job);
}

for (const button of document.querySelectorAll("[data-post]")) {
  const { post, model, confirm: question } = button.dataset;
  button.addEventListener("click", () => {
    if (!question || confirm(question)) api(post, { model }).then(() => location.reload(), showError);
  });
}
