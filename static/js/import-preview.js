// One file as Klauza would read it, with the controls that correct the reading.

import { element } from "./page.js";

function select(choices, value, attributes, change) {
  const options = Object.entries(choices).map(([key, name]) => element("option", { value: key }, name));
  const node = element("select", attributes, options);
  node.value = value ?? "";
  node.addEventListener("change", () => change(node.value));
  return node;
}

function controls(file, number, data, correct) {
  const labelled = (name, control) => element("label", {}, data.words[name], control);
  // Other settings give other columns, so the roles chosen so far are dropped.
  const setting = (name) =>
    labelled(name, select(data.choices[name], file[name], { id: `${name}-${number}` }, (value) => correct({ [name]: value, roles: [] })));
  const row = element("div", { class: "row reading" }, setting("format"), setting("encoding"));
  if (file.format === "csv") {
    const header = element("input", { id: `header-${number}`, type: "number", min: 0, max: 1000, value: file.header });
    header.addEventListener("change", () => header.reportValidity() && correct({ header: Number(header.value), roles: [] }));
    row.append(setting("delimiter"), labelled("header", header));
  }
  return row;
}

function table(file, number, reading, data, correct) {
  function choose(column, role) {
    const displaced = (n) => data.single.includes(role) && file.roles[n] === role;
    correct({ roles: file.columns.map((_, n) => (n === column ? role : displaced(n) ? "meta" : (reading.roles?.[n] ?? ""))) });
  }
  const headings = file.columns.map((name, n) => {
    const attributes = { id: `role-${number}-${n}`, "aria-label": name };
    return element("th", {}, name || "\u00a0", select(data.choices.role, file.roles[n], attributes, (role) => choose(n, role)));
  });
  const rows = file.rows.map((cells) => element("tr", {}, cells.map((cell, n) => element("td", { class: file.roles[n] }, cell))));
  const grid = element("table", {}, element("thead", {}, element("tr", {}, headings)), element("tbody", {}, rows));
  return element("div", { class: "scroll" }, grid);
}

function size(bytes) {
  const [unit, scale] = bytes < 2 ** 20 ? ["kilobyte", 2 ** 10] : ["megabyte", 2 ** 20];
  return Math.max(bytes / scale, 0.1).toLocaleString(document.documentElement.lang, { style: "unit", unit, maximumFractionDigits: 1 });
}

/** `correct` is called with the changes that the user makes to `reading`. */
export function previewCard(file, number, reading, data, correct) {
  const chips = (file.labels ?? []).map((code) => element("span", { class: "chip" }, code));
  return element(
    "article",
    { class: "card preview" },
    element("h2", {}, file.name, element("span", { class: "badge" }, size(file.size))),
    file.error && element("p", { class: "notice error", role: "alert" }, file.error),
    controls(file, number, data, correct),
    file.columns ? table(file, number, reading, data, correct) : (file.texts ?? []).map((text) => element("blockquote", {}, text)),
    chips.length > 0 && element("p", { class: "row" }, element("span", { class: "muted" }, data.words.labels), chips),
  );
}
