// One file as Klauza would read it, with the controls that correct the reading.

import { element } from "./page.js";

function select(choices, value, attributes, change) {
  const options = Object.entries(choices).map(([key, name]) => element("option", { value: key }, name));
  const node = element("select", attributes, options);
  node.value = value ?? "";
  node.addEventListener("change", () => change(node.value));
  return node;
}

function controls(file, number, reading, data, correct) {
  const labelled = (name, control) => element("label", {}, data.words[name], control);
  function setting(name) {
    // An archive's files may differ, so each is worked out by itself until the user chooses for all.
    const choices = file.members ? { "": data.words.automatic, ...data.choices[name] } : data.choices[name];
    // Other settings give other columns, so the roles chosen so far are dropped.
    const change = (value) => correct({ [name]: value || undefined, roles: [] });
    return labelled(name, select(choices, file[name] ?? reading[name], { id: `${name}-${number}` }, change));
  }
  const row = element("div", { class: "row reading" }, setting("format"), !data.packed.includes(file.format) && setting("encoding"));
  if (file.all_sheets?.length > 1) {
    const choices = { "": data.words.automatic, ...Object.fromEntries(file.all_sheets.map((name) => [name, name])) };
    const change = (sheet) => correct({ sheet: sheet || undefined, header: undefined, roles: [] });
    row.append(labelled("sheet", select(choices, reading.sheet, { id: `sheet-${number}` }, change)));
  }
  if (file.format === "csv") row.append(setting("delimiter"));
  if (file.format === "csv" || file.format === "xlsx") {
    const header = element("input", { id: `header-${number}`, type: "number", min: 0, max: 1000, value: file.header ?? reading.header });
    header.addEventListener("change", () => header.reportValidity() && correct({ header: Number(header.value), roles: [] }));
    row.append(labelled("header", header));
  }
  return row;
}

/** Without `correct` the roles are only shown. */
function table(file, number, reading, data, correct) {
  function choose(column, role) {
    const displaced = (n) => data.single.includes(role) && file.roles[n] === role;
    correct({ roles: file.columns.map((_, n) => (n === column ? role : displaced(n) ? "meta" : (reading.roles?.[n] ?? ""))) });
  }
  const headings = file.columns.map((name, n) => {
    const attributes = { id: correct && `role-${number}-${n}`, "aria-label": name, disabled: !correct };
    return element("th", {}, name || "\u00a0", select(data.choices.role, file.roles[n], attributes, (role) => choose(n, role)));
  });
  const rows = file.rows.map((cells) => element("tr", {}, cells.map((cell, n) => element("td", { class: file.roles[n] }, cell))));
  const grid = element("table", {}, element("thead", {}, element("tr", {}, headings)), element("tbody", {}, rows));
  return element("div", { class: "scroll" }, grid);
}

function listed(title, names = []) {
  const chips = names.map((name) => element("span", { class: "chip" }, name));
  return chips.length > 0 && element("p", { class: "row" }, element("span", { class: "muted" }, title), chips);
}

function contents(file, number, reading, data, correct) {
  const texts = file.opening
    ? element("blockquote", { class: "opening" }, file.opening)
    : (file.texts ?? []).map((text) => element("blockquote", {}, text));
  const shown = file.columns ? table(file, number, reading, data, correct) : texts;
  return [listed(data.words.sheets, file.sheets), shown, listed(data.words.labels, file.labels), listed(data.words.passedOver, file.passed_over)].flat();
}

function members(archive, data) {
  const member = (file, n) =>
    element(
      "details",
      { open: n === 0 || Boolean(file.error) },
      element("summary", {}, file.name.replace(`${archive.name}/`, ""), element("span", { class: "badge" }, data.choices.format[file.format])),
      file.error && element("p", { class: "bad" }, file.error),
      contents(file, 0, {}, data),
    );
  const count = archive.member_count && element("p", { class: "muted" }, data.words.members.replace("{count}", archive.member_count));
  return [count, ...archive.members.map(member), listed(data.words.passedOver, archive.passed_over)];
}

function size(bytes) {
  const [unit, scale] = bytes < 2 ** 20 ? ["kilobyte", 2 ** 10] : ["megabyte", 2 ** 20];
  return Math.max(bytes / scale, 0.1).toLocaleString(document.documentElement.lang, { style: "unit", unit, maximumFractionDigits: 1 });
}

/** `correct` is called with the changes that the user makes to `reading`. */
export function previewCard(file, number, reading, data, correct) {
  return element(
    "article",
    { class: "card preview" },
    element("h2", {}, file.name, element("span", { class: "badge" }, size(file.size))),
    file.error && element("p", { class: "notice error", role: "alert" }, file.error),
    controls(file, number, reading, data, correct),
    file.members ? members(file, data) : contents(file, number, reading, data, correct),
  );
}
