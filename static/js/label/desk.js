// What each command does to the current item. Nothing here draws: main.js does so after every command.

import { answerOn, Draft, give, isAnswered } from "./answers.js";
import { Cursor } from "./cursor.js";
import { send } from "./outbox.js";
import { call, connection, phrase, setup, Unreachable } from "./server.js";

const QUOTE_LENGTH = 200;
const quote = ({ text }) => (text.length > QUOTE_LENGTH ? text.slice(0, QUOTE_LENGTH).replace(/\s+\S*$/, "…") : text);

export class Desk {
  draft = null;
  cursor = null; // while marking a span or splitting
  merging = false;
  message = "";
  hasAnswered = false;
  #drafts = new Map(); // changed and left unsaved, by unit
  #done = []; // for undo: `{item, changes: [{unit, before, after}]}`

  constructor(walk) {
    this.walk = walk;
  }

  /** Make the draft that of the walk's current item. */
  sync() {
    const { item } = this.walk;
    if (this.draft?.item === item) return;
    if (this.draft?.changed) this.#drafts.set(this.draft.item.unit, this.draft);
    this.draft = item ? (this.#drafts.get(item.unit) ?? new Draft(item)) : null;
    if (this.draft) Object.assign(this.draft, { item, opened: performance.now() });
    this.cancel();
  }

  /** Drop the draft of a unit whose answer has changed. */
  forget(unit) {
    this.#drafts.delete(unit);
    if (this.draft?.item.unit === unit) this.draft = null;
  }

  say(name, values) {
    this.message = phrase(name, values);
  }

  /** The ids of the neighbours that the next answer or merge takes in. */
  get joined() {
    if (!this.merging) return this.draft.companions.map(({ unit }) => unit);
    const start = ({ pieces }) => pieces[0][0];
    const later = this.draft.item.context.units.filter((unit) => start(unit) > start(this.draft.item));
    return later.sort((a, b) => start(a) - start(b)).slice(0, 1).map(({ unit }) => unit);
  }

  #answer(state) {
    const { item, before, companions } = this.draft;
    const answer = this.draft.answer(state);
    const changes = [{ unit: item.unit, before, after: give(item.unit, answer, before, quote(item)) }];
    this.#done.push({ item, changes });
    for (const companion of companions) {
      const before = answerOn(companion);
      if (state === "skipped" && isAnswered(companion)) continue;
      const spans = (before?.spans ?? []).filter((span) => answer.labels.includes(span.label));
      const shared = { state, labels: answer.labels, spans, note: before?.note ?? "" };
      changes.push({ unit: companion.unit, before, after: give(companion.unit, shared, before, quote(item)) });
    }
    const units = changes.map(({ unit }) => unit);
    units.forEach((unit) => this.forget(unit));
    this.hasAnswered = true;
    this.walk.advance(units);
  }

  label(code) {
    if (this.merging || this.cursor?.purpose === "split") return;
    if (this.cursor) {
      this.draft.mark(this.cursor.ranges, code);
      this.cancel();
    } else if (setup.multi) this.draft.toggle(code);
    else {
      this.draft.tick(code);
      this.#answer("labelled");
    }
  }

  save() {
    if (this.merging) return this.#recut("merge", {});
    if (this.cursor?.purpose === "split") return this.#recut("split", { at: this.cursor.ranges[0][0] });
    if (this.cursor) return this.say("spanNeedsLabel");
    // An empty answer takes a key of its own, so that a stray Enter never gives one.
    const { labels, before } = this.draft;
    const wasNone = before?.state === "labelled" && !before.labels.length;
    return labels.size || wasNone ? this.#answer("labelled") : this.say("nothingTicked");
  }

  accept() {
    if (this.cursor) this.cursor.pinned = !this.cursor.pinned;
    else if (!this.draft.offer) this.say("nothingToAccept");
    else if (!this.merging) {
      this.draft.adoptOffer();
      this.#answer("labelled");
    }
  }

  adopt() {
    if (this.draft.offer) this.draft.adoptOffer();
    else this.say("nothingToAccept");
  }

  none() {
    this.draft.choose([]);
    this.#answer("labelled");
  }

  skip() {
    this.#answer("skipped");
  }

  undo() {
    const last = this.#done.pop();
    if (!last) return this.say("nothingToUndo");
    for (const { unit, before, after } of last.changes) {
      const { state = "withdrawn", labels = [], spans = [], note = "" } = before ?? {};
      const restored = give(unit, { state, labels, spans, note }, after, quote(last.item));
      // An earlier step on this unit now stands under the restored answer's key.
      const earlier = this.#done.flatMap(({ changes }) => changes).findLast((change) => change.unit === unit);
      if (earlier) earlier.after = restored;
      this.forget(unit);
    }
    const index = this.walk.items.indexOf(this.walk.find(last.item.unit));
    if (index >= 0) this.walk.index = index;
    return this.say("undone");
  }

  back(extend) {
    if (this.cursor) return this.cursor.move(-1, extend);
    const step = () => (this.walk.index ? void (this.walk.index -= 1) : this.say("nothingEarlier"));
    return this.walk.index ? step() : this.walk.loadEarlier().then(step);
  }

  forward(extend) {
    if (this.cursor) this.cursor.move(1, extend);
    else if (setup.document || isAnswered(this.draft.item)) this.walk.index += 1;
    else this.say("answerFirst");
  }

  erase() {
    if (!this.cursor) return this.back();
    if (this.cursor.purpose === "mark") this.draft.unmark(this.cursor.ranges);
    return this.cancel();
  }

  onward() {
    if (setup.document || isAnswered(this.draft.item)) this.walk.toUnanswered();
  }

  sentence() {
    const { draft } = this;
    draft.wholeSentence = !draft.wholeSentence;
    // The spans and notes of a neighbour's earlier answer must outlive this one, and undo must restore them.
    const partial = draft.companions.filter((unit) => unit.key && !("answer" in unit));
    if (!partial.length) return undefined;
    return call("leases/", { units: partial.map(({ unit }) => unit) }).then(
      ({ items }) => items.forEach(({ unit, answer }) => (partial.find((other) => other.unit === unit).answer = answer)),
      (error) => {
        draft.wholeSentence = false;
        throw error;
      },
    );
  }

  #point(purpose) {
    const wasOn = this.cursor?.purpose === purpose;
    this.cancel();
    if (wasOn) return;
    const cursor = new Cursor(this.draft.item, purpose);
    if (cursor.words.length) this.cursor = cursor;
    else this.say("tooFewWords");
  }

  mark() {
    this.#point("mark");
  }

  split() {
    this.#point("split");
  }

  merge() {
    this.cursor = null;
    this.merging = !this.merging;
  }

  cancel() {
    this.cursor = null;
    this.merging = false;
  }

  /** Text was selected, or clicked where `from` equals `to`. */
  select(from, to) {
    if (from === to) return this.cursor?.point(from);
    const cursor = new Cursor(this.draft.item, "mark");
    this.cancel();
    if (cursor.cover(from, to)) this.cursor = cursor;
    return undefined;
  }

  async #recut(how, body) {
    const { unit } = this.draft.item;
    this.cancel();
    // The new units show the old one's labels, so the server should have them first.
    await Promise.race([send(), new Promise((resolve) => setTimeout(resolve, 2000))]);
    if (connection.state !== "online") throw new Unreachable(phrase("needsServer"));
    const reply = await call(`units/${unit}/${how}/`, body);
    if (reply.proposed) {
      this.message = reply.detail;
      return;
    }
    this.walk.replace(reply.retired, reply.items);
    this.#done = this.#done.filter(({ changes }) => !changes.some((change) => reply.retired.includes(change.unit)));
    this.say(how === "split" ? "wasSplit" : "wasMerged");
  }
}
