// Requests as curl commands for a POSIX shell. They name a variable for the key, and never hold the key.

import { key } from "./api.js";
import { quoted } from "./commands.js";
import { html } from "./dom.js";

const { button, div, pre } = html;

function curl({ method, url, body }) {
  return [
    `curl ${method === "PUT" ? "-X PUT " : ""}${quoted(url)}`,
    key.get() && '-H "Authorization: Bearer $LINKCAST_KEY"',
    body && "-H 'Content-Type: application/json'",
    body && `-d ${quoted(body)}`,
  ].filter(Boolean).join(" \\\n  ");
}

export function command(request) {
  const text = pre({ tabindex: 0 }, curl(request));
  async function onclick({ target }) {
    try {
      await navigator.clipboard.writeText(text.textContent);
      target.textContent = "Copied";
    } catch {
      // Browsers keep the clipboard from pages that are served over plain HTTP by another machine.
      getSelection().selectAllChildren(text);
      target.textContent = "Press Ctrl-C";
    }
  }
  return div({ class: "command" }, text, button({ type: "button", onclick }, "Copy"));
}
