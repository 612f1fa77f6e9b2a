// Finding out what the key allows, and asking for one.

import { refresh } from "./address.js";
import { key, nullOn, requests, send } from "./api.js";
import { html } from "./dom.js";
import { field, message } from "./widgets.js";

const { button, code, form, input, p } = html;

// Null if the server wants another key. Only an admin key gets `graph` and `models`.
export async function findAccess() {
  try {
    const graph = await send(requests.graph()).catch(nullOn(403));
    if (graph) return { graph, models: await send(requests.models()), reads: true, writes: true };
    return { reads: await allows(requests.score({})), writes: await allows(requests.setEdges()) };
  } catch (error) {
    return nullOn(401)(error);
  }
}

// These requests lack their lists, so they do nothing: a key that may make them is told 422, and any other 403.
async function allows(incomplete) {
  const refusal = await send(incomplete).catch((error) => error);
  nullOn(403, 422)(refusal); // any other, as while the server starts, says nothing of the key
  return refusal.status === 422;
}

export function keyView() {
  const refused = key.get() !== null;
  key.forget();
  const entry = input({
    id: "key",
    type: "password",
    required: true,
    autofocus: true,
    autocomplete: "off",
    pattern: "[ -~]+", // what a header can hold
  });
  const onsubmit = (event) => {
    event.preventDefault();
    key.set(entry.value.trim());
    entry.value = "";
    refresh();
  };
  return message(
    "This server needs a key",
    p("A key from ", code("LINKCAST_ADMIN_KEYS"), " opens everything. A read key shows predictions, and a write key ",
      "changes links. It is kept until this tab closes."),
    form({ class: "controls", onsubmit }, field("Key", entry), button({ class: "primary" }, "Continue")),
    refused && p({ class: "error", role: "alert" }, "The server does not know that key."),
  );
}
