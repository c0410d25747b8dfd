// This person's latest answer on each unit, and the draft of the next one.

import { outbox, post, waiting } from "./outbox.js";
import { setup } from "./server.js";

// What was said in this browser outranks an item, which may have been fetched before it.
const given = new Map(waiting().map(({ answer }) => [answer.unit, answer]));
outbox.addEventListener("answer", ({ detail }) => given.set(detail.unit, detail));

/** How many units this person has labelled. */
export const tally = { mine: setup.mine };

/** `unit` is an item, or a neighbour of one, of whose answer only the key and the labels are known. */
export function answerOn(unit) {
  if (given.has(unit.unit)) return given.get(unit.unit);
  if ("answer" in unit || !unit.key) return unit.answer ?? null;
  return { key: unit.key, state: unit.labels ? "labelled" : "withdrawn", labels: unit.labels ?? [], spans: [], note: "" };
}

/** A recheck waits for a newer answer than the one that it came with. */
export const isAnswered = (unit) =>
  ["labelled", "skipped"].includes(answerOn(unit)?.state) && !(unit.recheck && answerOn(unit).key === unit.answer?.key);

/** Take `answer` for the latest on a unit, in the place of `before`. */
export function settle(unit, answer, before) {
  tally.mine += (answer?.state === "labelled") - (before?.state === "labelled");
  given.set(unit, answer);
}

/** `before` is the answer that the person saw: the server reports a conflict if there is a later one. */
export function give(unit, { state, labels, spans, note, seconds, suggestion }, before, quote) {
  const fields = { unit, state, labels, spans, note, seconds, suggestion, replaces: before?.key ?? null };
  const answer = post({ ...fields, newest_label: setup.newestLabel }, quote);
  settle(unit, answer, before);
  return answer;
}

export class Draft {
  constructor(item) {
    this.item = item;
    this.before = answerOn(item);
    this.labels = new Set(this.before?.labels);
    this.spans = [...(this.before?.spans ?? [])];
    this.note = this.before?.note ?? "";
    this.changed = false;
    this.wholeSentence = false;
    // The labels from before a split or merge are offered first. A newer suggestion never replaces this one.
    this.confirming = Boolean(item.previous) && (setup.multi || item.previous.length < 2);
    this.suggestion = this.confirming ? null : item.suggestion;
    this.offer = this.confirming ? { labels: item.previous } : item.suggestion;
    this.opened = performance.now();
  }

  choose(codes) {
    this.labels = new Set(codes);
    this.spans = this.spans.filter((span) => this.labels.has(span.label));
    this.changed = true;
  }

  tick(code) {
    this.choose(setup.multi ? [...this.labels, code] : [code]);
  }

  toggle(code) {
    if (this.labels.has(code)) this.choose([...this.labels].filter((other) => other !== code));
    else this.tick(code);
  }

  adoptOffer() {
    this.choose(this.offer.labels);
    // Spans marked by the person are never replaced by a model's.
    const marked = new Set(this.spans.map((span) => span.label));
    const offered = this.offer.spans ?? [];
    this.spans.push(...offered.filter((span) => this.labels.has(span.label) && !marked.has(span.label)));
  }

  /** Remove the spans that touch these ranges: all of them, or those of one label. */
  unmark(ranges, code) {
    const touched = (span) => ranges.some(([start, end]) => span.start < end && start < span.end);
    this.spans = this.spans.filter((span) => !touched(span) || (code && span.label !== code));
    this.changed = true;
  }

  mark(ranges, code) {
    this.tick(code);
    this.unmark(ranges, code);
    this.spans.push(...ranges.map(([start, end]) => ({ start, end, label: code })));
    this.spans.sort((a, b) => a.start - b.start);
  }

  /** The other clauses that the answer will go to. */
  get companions() {
    const { unit, sentence, context } = this.item;
    return this.wholeSentence ? context.units.filter((other) => other.sentence === sentence && other.unit !== unit) : [];
  }

  answer(state) {
    const labelled = state === "labelled";
    return {
      state,
      labels: labelled ? [...this.labels] : [],
      spans: labelled ? this.spans : [],
      note: this.note.trim(),
      seconds: Math.round(performance.now() - this.opened) / 1000,
      suggestion: this.suggestion && { labels: this.suggestion.labels, model: this.suggestion.model },
    };
  }
}
