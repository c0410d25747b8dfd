// A choice of the server's words in an item: a span to mark, or the word that a new clause begins with.

export class Cursor {
  /** `purpose` is "mark" or "split". */
  constructor(item, purpose) {
    this.purpose = purpose;
    this.pieces = item.pieces;
    this.words = item.words.slice(purpose === "split" ? 1 : 0);
    this.anchor = this.head = 0;
    this.pinned = false; // the anchor stays while the head moves
  }

  #place(index, extend) {
    this.head = Math.max(0, Math.min(this.words.length - 1, index));
    if (this.purpose === "split" || !(extend || this.pinned)) this.anchor = this.head;
  }

  move(step, extend) {
    this.#place(this.head + step, extend);
  }

  /** Go to the word at an offset. A second call, like a second tap, ends the span there. */
  point(offset) {
    this.#place(this.words.findLastIndex(([start]) => start <= offset));
    this.pinned = !this.pinned;
  }

  /** Take every word that a stretch of text touches. False if it touches none. */
  cover(from, to) {
    const touches = ([start, end]) => start < to && from < end;
    this.anchor = this.words.findIndex(touches);
    this.head = this.words.findLastIndex(touches);
    return this.anchor >= 0;
  }

  /** The chosen text, without the clause that may interrupt it. */
  get ranges() {
    const from = this.words[Math.min(this.anchor, this.head)][0];
    const to = this.words[Math.max(this.anchor, this.head)][1];
    return this.pieces.map(([start, end]) => [Math.max(start, from), Math.min(end, to)]).filter(([s, e]) => s < e);
  }
}
