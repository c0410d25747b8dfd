// The project's API, and how the last call to it went.

import { api, pageData, Refusal } from "../page.js";

export const setup = pageData("setup");
export const phrase = (name, values = {}) => setup.phrases[name].replace(/\{(\w+)\}/g, (_, key) => values[key]);
export const pause = (ms) => new Promise((resolve) => setTimeout(resolve, ms));

/** `state` is "online", "away" or "signedOut". A "change" event tells of a new one. */
export const connection = Object.assign(new EventTarget(), { state: "online" });

/** The call did not get through, and the same one may succeed later. */
export class Unreachable extends Error {}

const PATIENCE = 15000;
const signIn = () => document.cookie.match(/(?:^|; )csrftoken=([^;]+)/)?.[1];
const ownSignIn = signIn();

function note(state) {
  if (connection.state === state) return;
  connection.state = state;
  connection.dispatchEvent(new Event("change"));
}

export async function call(path, body) {
  try {
    // The cookie changes at every sign-in. Whoever signed in since must not be credited with this page's answers.
    if (signIn() !== ownSignIn) throw new Refusal(401, null);
    const reply = await api(setup.api + path, body, { signal: AbortSignal.timeout(PATIENCE) });
    note("online");
    return reply;
  } catch (error) {
    const signedOut = [401, 403].includes(error.status);
    const refused = error.status < 500 && ![408, 429].includes(error.status) && !signedOut;
    note(refused ? "online" : signedOut ? "signedOut" : "away");
    throw refused ? error : new Unreachable(phrase("needsServer"), { cause: error });
  }
}

/** Repeat `attempt` until the server is there to answer it. */
export async function persist(attempt) {
  for (;;) {
    try {
      return await attempt();
    } catch (error) {
      if (!(error instanceof Unreachable)) throw error;
      await pause(1000);
    }
  }
}

/** A request wakes other processes, which on few cores would delay the next item. A hidden tab paints nothing. */
export function afterPaint() {
  return Promise.race([new Promise(requestAnimationFrame).then(() => pause(0)), pause(100)]);
}
