// The two ways through a project: the queue, and documents from top to bottom.

import { isAnswered } from "./answers.js";
import { waiting } from "./outbox.js";
import { call, persist, setup } from "./server.js";

// Enough to outlast a slow reply, and few enough for the queue to follow the model.
const AHEAD = 6;

const covers = (context, item) =>
  context.start <= item.pieces[0][0] && item.pieces.at(-1)[1] <= context.start + [...context.text].length;

/** The items met so far and a few to come. Subclasses give `more`, `earlier`, `advance` and `visit`. */
class Walk {
  items = [];
  index = 0;
  finished = false; // the server has nothing after `items`
  #filling = false;

  constructor(onArrival) {
    this.onArrival = onArrival;
  }

  get item() {
    return this.items[this.index];
  }

  get upcoming() {
    return this.items.slice(this.index + 1, this.index + 1 + AHEAD);
  }

  find(unit) {
    return this.items.find((item) => item.unit === unit);
  }

  unknown(items) {
    return items.filter((item) => !this.find(item.unit));
  }

  async fill() {
    if (this.#filling) return;
    this.#filling = true;
    try {
      while (!this.finished && this.upcoming.length < AHEAD - 1) {
        await persist(() => this.more());
        this.onArrival();
      }
    } finally {
      this.#filling = false;
    }
  }

  async loadEarlier() {
    const items = this.unknown(await this.earlier());
    this.items.unshift(...items);
    this.index += items.length;
  }

  toUnanswered() {
    do this.index += 1;
    while (this.item && isAnswered(this.item));
    this.index = Math.min(this.index, this.items.length);
  }

  /** Put the units made by a split or merge in the place of the current one. */
  replace(retired, successors) {
    const stays = ({ unit }) => !retired.includes(unit);
    const { document } = this.item;
    const kin = this.items.filter((item) => item.document.id === document.id);
    for (const context of new Set(kin.map((item) => item.context))) {
      context.units = [...context.units.filter(stays), ...successors.filter((item) => covers(context, item))];
    }
    const before = this.items.slice(0, this.index).filter(stays);
    const after = this.items.slice(this.index).filter(stays);
    const others = (items) => items.filter(({ unit }) => !successors.some((item) => item.unit === unit));
    this.items = [...others(before), ...successors, ...others(after)];
    this.index = others(before).length;
  }

  /** Fetch the newest suggestions for this item and the next few. */
  async refresh() {
    const items = [this.item, ...this.upcoming].filter((item) => item && !item.blind);
    if (!items.length) return;
    const { suggestions } = await call("suggestions/", { units: items.map((item) => item.unit) });
    for (const item of items) item.suggestion = suggestions[item.unit] ?? null;
  }
}

export class Queue extends Walk {
  #rechecks = []; // the server offers these until they are answered, even if this page has been past them

  get upcoming() {
    return this.items.slice(this.index + 1).filter((item) => !isAnswered(item));
  }

  async more() {
    const open = this.items.filter((item) => !isAnswered(item)).map((item) => item.unit);
    const have = [...new Set([...open, ...this.#rechecks, ...waiting().map(({ answer }) => answer.unit)])];
    const { items } = await call("queue/", { count: Math.max(1, AHEAD - this.upcoming.length), have });
    this.finished = !items.length;
    this.#rechecks.push(...items.filter((item) => item.recheck).map((item) => item.unit));
    // Some may have been answered meanwhile, with their sentence or in another tab.
    this.items.push(...this.unknown(items).filter((item) => !isAnswered(item)));
  }

  async earlier() {
    return (await call("answers/?limit=20")).items.reverse();
  }

  advance() {
    this.toUnanswered();
  }

  /** Turn to a neighbour, and come back to the current item afterwards. */
  async visit(unit) {
    const item = this.find(unit) ?? (await call("leases/", { units: [unit] })).items[0];
    if (!item) return;
    const others = (items) => items.filter((other) => other.unit !== unit);
    const before = others(this.items.slice(0, this.index));
    this.items = [...before, item, ...others(this.items.slice(this.index))];
    this.index = before.length;
  }
}

export class Reading extends Walk {
  #next = { document: setup.document, at: new URLSearchParams(location.search).get("at") };
  #previous = null;
  #leased = new Set();

  async #window({ document, at }) {
    const page = await call(`documents/${document}/${at === null ? "" : `?at=${encodeURIComponent(at)}`}`);
    const context = { start: page.start, text: page.text, units: [...page.items] };
    for (const item of page.items) item.context = context;
    return page;
  }

  async more() {
    const { document, at } = this.#next;
    const opening = !this.items.length;
    let page = await this.#window(this.#next);
    if (opening) {
      const unlabelled = (item) => !isAnswered(item) && !item.labels;
      const linked = (item) => item.pieces[0][0] <= Number(at);
      const wanted = (at === null ? page.items.find(unlabelled) : page.items.findLast(linked)) ?? page.items[0];
      // A link into the middle of a document opens it with the text before that place, where one window holds both.
      if (page.previous !== null) {
        const above = await this.#window({ document, at: page.previous });
        if (above.items.some((item) => item.unit === wanted?.unit)) page = above;
      }
      this.index = Math.max(0, page.items.findIndex((item) => item.unit === wanted?.unit));
      this.#previous = page.previous === null ? null : { document, at: page.previous };
    }
    this.items.push(...this.unknown(page.items));
    this.#next = page.next === null ? { document: page.next_document, at: null } : { document, at: page.next };
    this.finished = this.#next.document === null;
  }

  async earlier() {
    if (!this.#previous) return [];
    const page = await this.#window(this.#previous);
    this.#previous = page.previous === null ? null : { ...this.#previous, at: page.previous };
    return page.items;
  }

  advance(answered) {
    do this.index += 1;
    while (answered.includes(this.item?.unit));
  }

  async visit(unit) {
    if (this.find(unit)) this.index = this.items.indexOf(this.find(unit));
  }

  replace(retired, successors) {
    const { context } = this.item;
    super.replace(retired, successors);
    for (const item of successors) if (covers(context, item)) item.context = context;
  }

  /** Hold the next few units, so that the queue does not give them to someone else. Only for one who labels. */
  async lease() {
    const items = [this.item, ...this.upcoming].filter((item) => item && !this.#leased.has(item.unit));
    if (!items.length) return;
    for (const leased of (await call("leases/", { units: items.map((item) => item.unit) })).items) {
      this.#leased.add(leased.unit);
      const item = this.find(leased.unit);
      if (item) item.taken = !leased.held && !leased.answer;
    }
  }
}
