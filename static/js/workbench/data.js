// What the server gave the page, and its words filled in.

import { pageData } from "../page.js";

export const data = pageData("workbench");
export const { words, labels } = data;
export const byId = (id) => document.getElementById(id);
export const count = new Intl.NumberFormat(document.documentElement.lang).format;

export const filled = (phrase, values) =>
  phrase.replace(/\{(\w+)\}/g, (_, name) => (typeof values[name] === "number" ? count(values[name]) : values[name]));
