// Calling the API. A request is a plain value, so that the one that is sent is also the one shown as curl.

import { toQuery } from "./address.js";

const KEY = "linkcast-key";
const CATCHING_UP_MS = 5000; // ample for any replica; a database that is restored never reaches the revision again
let written; // the revision of this page's last write, which its predictions wait for
let forgetting;

// The key lasts as long as the tab.
export const key = {
  get: () => sessionStorage.getItem(KEY),
  set: (value) => sessionStorage.setItem(KEY, value),
  forget: () => sessionStorage.removeItem(KEY),
};

export class Problem extends Error {
  constructor(status, detail, faults = []) {
    super(detail);
    this.status = status; // 0 if no reply came
    this.faults = faults;
  }
}

export const isPassing = ({ status }) => status === 0 || status >= 502;

// Paths are relative, so that the console also works under a proxy's prefix.
function request(method, path, fields = {}) {
  const url = new URL(path, location.href);
  if (method !== "GET") return { method, url, body: JSON.stringify(fields) };
  url.search = toQuery(fields);
  return { method, url };
}

const prediction = (method, path) => (fields) => request(method, path, { ...fields, min_revision: written });
const model = (name, action) => `v1/models/${encodeURIComponent(name)}/${action}`;

export const requests = {
  graph: () => request("GET", "v1/graph"),
  nodes: (fields) => request("GET", "v1/nodes", fields),
  node: (fields) => request("GET", "v1/node", fields),
  categories: (fields) => request("GET", "v1/categories", fields),
  recommendations: prediction("GET", "v1/recommendations"),
  similar: prediction("GET", "v1/similar"),
  trending: prediction("GET", "v1/trending"),
  explain: prediction("POST", "v1/links/explain"),
  score: prediction("POST", "v1/links/score"),
  weight: prediction("POST", "v1/links/weight"),
  setEdges: (edges) => request("PUT", "v1/edges", { edges }),
  deleteEdges: (edges) => request("POST", "v1/edges/delete", { edges }),
  models: () => request("GET", "v1/models"),
  activate: (name, version) => request("POST", model(name, "activate"), { version }),
  unpin: (name) => request("POST", model(name, "unpin")),
};

export async function send({ method, url, body }) {
  const headers = { "Content-Type": "application/json", ...(key.get() && { Authorization: `Bearer ${key.get()}` }) };
  const reply = await fetch(url, { method, headers, body }).catch(() => {
    throw new Problem(0, "The server does not answer. Check that linkcast is still running.");
  });
  if (reply.ok) return reply.json();
  const problem = await reply.json().catch(() => ({})); // a proxy's error is no problem document
  throw new Problem(reply.status, problem.detail ?? `The server answered with status ${reply.status}.`, problem.errors);
}

export async function write(edit) {
  const outcome = await send(edit);
  written = outcome.revision;
  clearTimeout(forgetting);
  forgetting = setTimeout(() => (written = undefined), CATCHING_UP_MS);
  return outcome;
}

// For `.catch`: a problem with one of these statuses becomes null.
export const nullOn = (...statuses) => (error) => {
  if (!statuses.includes(error.status)) throw error;
  return null;
};
