// Keys are bound by their place on the keyboard, so they work in any layout.

import { setup } from "./server.js";

const COMMANDS = {
  Enter: "save", NumpadEnter: "save", Space: "accept", KeyA: "adopt", Digit0: "none", Numpad0: "none", KeyS: "skip",
  ArrowLeft: "back", ArrowRight: "forward", ArrowUp: "up", ArrowDown: "down", Backspace: "erase", End: "onward",
  KeyZ: "undo", KeyM: "mark", KeyN: "note", KeyC: "criteria", KeyU: "unsaved", Slash: "help", Equal: "switchMode",
  Escape: "cancel", PageUp: "pageUp", PageDown: "pageDown",
  ...(setup.unit === "text" ? {} : { KeyX: "split", KeyE: "merge" }),
  ...(setup.unit === "clause" ? { KeyW: "sentence" } : {}),
};
// A key held down must not answer texts that nobody has read.
const REPEATABLE = ["back", "forward", "up", "down", "pageUp", "pageDown"];

/** `[command, argument]` for a key event, or null if the key is the browser's. */
export function commandFor(event) {
  if (event.altKey) return null;
  if (event.ctrlKey || event.metaKey) return event.code === "KeyZ" && !event.shiftKey ? ["undo"] : null;
  // In the Russian layout, the question mark is on the key of 7.
  if (event.key === "?") return ["help"];
  const key = event.code.match(/^(?:Digit|Numpad|Key)(.)$/)?.[1].toLowerCase();
  const label = setup.labels.find((label) => label.key === key);
  if (label) return ["label", label.code];
  return event.code in COMMANDS ? [COMMANDS[event.code], event.shiftKey] : null;
}

export const mayRepeat = ([name]) => REPEATABLE.includes(name);
