// Talking to the monitor. URLs are relative, since a proxy may serve the page under a prefix.

const PATIENCE_MS = 5000, ORDER_PATIENCE_MS = 60_000;
const PASSWORD = "csiwatch.password";

export class SignedOut extends Error {}
export class Unreachable extends Error {}

// Not a cookie, which every other service on the same machine would be sent too.
export const password = {
  get: () => localStorage.getItem(PASSWORD),
  set: (text) => localStorage.setItem(PASSWORD, text),
  clear: () => localStorage.removeItem(PASSWORD),
};

async function request(path, patienceMs, options = {}) {
  const headers = { "X-Requested-With": "csiwatch", "Content-Type": "application/json" };
  if (password.get()) {
    const bytes = new TextEncoder().encode(`:${password.get()}`);
    headers.Authorization = `Basic ${btoa(String.fromCharCode(...bytes))}`;
  }
  // A page that was opened with a login in its URL may not fetch relative to it.
  const url = new URL(`api/${path}`, location.origin + location.pathname);
  let response, text;
  try {
    response = await fetch(url, { ...options, headers, signal: AbortSignal.timeout(patienceMs) });
    text = await response.text();
  } catch {
    throw new Unreachable("no answer came, so that may not have been done");
  }
  if (response.status === 401) throw new SignedOut("sign in again");
  if (response.status >= 500) throw new Unreachable("csiwatch could not do that");
  if (!response.ok) throw new Error(text);
  return JSON.parse(text);
}

export const get = (path, query = {}) => request(`${path}?${new URLSearchParams(query)}`, PATIENCE_MS);
export const post = (path, order) => request(path, ORDER_PATIENCE_MS, { method: "POST", body: JSON.stringify(order) });
