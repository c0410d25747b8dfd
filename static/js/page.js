// What every page's script needs: its data, the API, and elements that keep text as text.

/** The value of a `json_script` tag. */
export const pageData = (id) => JSON.parse(document.getElementById(id).textContent);

/** The server refused; `body` is its JSON reply, if it gave one. */
export class Refusal extends Error {
  constructor(status, body) {
    super(body?.detail ?? (body ? JSON.stringify(body) : `HTTP ${status}`));
    this.status = status;
    this.body = body;
  }
}

/** GET, or POST when there is a body: an object or FormData. */
export async function api(url, body, options = {}) {
  const form = body instanceof FormData;
  const cookie = document.cookie.match(/(?:^|; )csrftoken=([^;]+)/);
  const response = await fetch(url, {
    method: body === undefined ? "GET" : "POST",
    headers: {
      "X-CSRFToken": cookie?.[1] ?? "",
      ...(form ? {} : { "Content-Type": "application/json" }),
    },
    body: form ? body : JSON.stringify(body),
    ...options,
  });
  if (!response.ok) throw new Refusal(response.status, await response.json().catch(() => null));
  return response.status === 204 ? null : response.json();
}

export function element(tag, attributes = {}, ...children) {
  const node = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (value !== false && value != null) node.setAttribute(name, value === true ? "" : value);
  }
  node.append(...children.flat().filter((child) => child !== false && child != null));
  return node;
}

/** Poll a job's API address until it ends, passing each state to `show`. Gives the last one. */
export async function follow(url, show) {
  for (;;) {
    try {
      const job = await api(url);
      show(job);
      if (job.finished) return job;
    } catch (error) {
      if (error instanceof Refusal && error.status < 500) throw error;
    }
    await new Promise((resolve) => setTimeout(resolve, 400));
  }
}

export function download(name, type, content) {
  const href = URL.createObjectURL(new Blob([content], { type }));
  element("a", { href, download: name }).click();
  URL.revokeObjectURL(href);
}
