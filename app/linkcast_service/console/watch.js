// Noticing what a command does on the server, in the views that wait for it.

import { findAccess } from "./access.js";
import { refresh } from "./address.js";
import { isPassing } from "./api.js";
import { canTrain } from "./commands.js";

const PAUSE_MS = 2000;
let timer;

// A live graph's revision changes all the time, so it counts only while the graph is too small to train on.
const state = (access) => JSON.stringify(access?.graph ? [access.models, canTrain(access) || access.graph] : access);

export function watch(access, error, { view }) {
  clearTimeout(timer);
  const waits = error ? isPassing(error) : access?.graph && (view === "models" || !access.models.models.length);
  if (!waits) return;
  const own = (timer = setTimeout(async () => {
    const idle = !document.hidden && !document.querySelector("dialog");
    const now = idle ? await findAccess().catch(() => access) : access;
    if (own !== timer) return; // another view has been shown since
    if (state(now) === state(access)) watch(access, error, { view });
    else refresh();
  }, PAUSE_MS));
}
