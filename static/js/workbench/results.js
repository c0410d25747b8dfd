// What a trial found: the checks, the measures and the concordance.

import { chip, percent } from "../articles/labels.js";
import { showNetwork } from "../articles/network.js";
import { element } from "../page.js";
import { byId, count, data, filled, labels, words } from "./data.js";

const SIGNS = { right: "✓", wrong: "✗", unlabelled: "?", missed: "○" };

function checks({ checks: all, used_by: users, label }) {
  const told = ({ kind, passes, template, text }) => {
    const verdict = `${passes ? "✓" : "✗"} ${words[kind][passes ? "passes" : "fails"]}`;
    const where = passes ? "" : `${users ? ` (${template})` : ""}: ${text}`;
    return element("span", { class: passes ? "good" : "bad" }, verdict + where);
  };
  const failed = all.filter((check) => !check.passes);
  if (users) {
    const links = users.map((name) => element("button", { "data-key": `template ${name}` }, name));
    const passed = all.length && !failed.length ? [element("span", { class: "good" }, `✓ ${words.allPass}`)] : [];
    return [
      ...passed,
      ...failed.map(told),
      element("span", { class: "users muted" }, users.length ? words.usedBy : words.unused, links),
    ];
  }
  const passed = ["example", "miss"].flatMap((kind) =>
    failed.some((check) => check.kind === kind) ? [] : (all.find((check) => check.kind === kind) ?? []),
  );
  const foreign = !labels.some(({ code }) => code === label);
  return [
    ...(foreign ? [element("span", { class: "bad" }, filled(words.unknownLabel, { label }))] : []),
    ...[...passed, ...failed].map(told),
    ...(all.length ? [] : [element("span", { class: "muted" }, words.noExample)]),
  ];
}

function line({ unit, document: text, at, parts, kind, labels: answer }) {
  const item = byId("line").content.firstElementChild.cloneNode(true);
  Object.assign(item.querySelector("i"), {
    className: kind,
    textContent: SIGNS[kind],
    title: words[kind],
    ariaLabel: words[kind],
  });
  const part = ([written, own, marked]) => element(marked ? "mark" : "span", { class: own && "own" }, written);
  item.querySelector(".prose").append(...parts.map(part));
  const chips = answer?.map((code) => chip(labels, code, true));
  if (chips) item.querySelector(".answer").append(...(chips.length ? chips : [words.none]));
  item.querySelector("a").href = `${data.project}documents/${text}/article/?show=templates&unit=${unit}`;
  item
    .querySelector("[data-network]")
    .addEventListener("click", () => showNetwork(`${data.projectApi}units/${unit}/network/?at=${at}`));
  Object.assign(item.querySelector("[data-draft]").dataset, { draft: unit, kind });
  return item;
}

export function showTrial(trial, show) {
  byId("verdict").replaceChildren(...checks(trial));
  byId("label").replaceChildren(trial.label ? chip(labels, trial.label) : "");
  const wholes = { precision: trial.right + trial.wrong, recall: trial.right + trial.missed };
  for (const stat of document.querySelectorAll("[data-measure]")) {
    const name = stat.dataset.measure;
    stat.querySelector("b").textContent =
      trial[name] === null ? "—" : (name === "matches" ? count : percent)(trial[name]);
    stat
      .querySelector("small")
      ?.replaceChildren(wholes[name] ? `· ${filled(words.of, { part: trial.right, whole: wholes[name] })}` : "");
  }
  const scope = [words.searched, trial.model_labelled && words.modelLabelled, trial.withheld && words.withheld];
  byId("scope").textContent = filled(scope.filter(Boolean).join(" "), trial);
  Object.assign(byId("partial"), { hidden: !trial.partial, textContent: filled(words.partial, trial) });
  for (const button of document.querySelectorAll("[data-show]")) {
    button.ariaPressed = String(button.dataset.show === show);
    button.querySelector("span").textContent = count(trial[button.dataset.show]);
  }
  byId("lines").replaceChildren(...trial.lines.map(line));
  byId("no-lines").hidden = trial.lines.length > 0;
  const [previous, place, next] = byId("pages").children;
  byId("pages").hidden = trial.pages === 1;
  place.textContent = `${count(trial.page)} / ${count(trial.pages)}`;
  previous.disabled = trial.page === 1;
  next.disabled = trial.page === trial.pages;
}
