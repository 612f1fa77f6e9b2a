// Modal dialogs: confirming a change, and showing the requests behind a view.

import { refresh } from "./address.js";
import { key } from "./api.js";
import { command } from "./curl.js";
import { html } from "./dom.js";
import { announce, problemText } from "./widgets.js";

const { button, code, details, dialog, div, footer, form, h2, p, span, summary } = html;

function open(title, ...content) {
  const box = dialog({ "aria-labelledby": "dialog-title", onclose: () => box.remove() },
    h2({ id: "dialog-title" }, title), content);
  document.body.append(box);
  box.showModal();
  return box;
}

// A dialog belongs to the view that opened it.
export function closeDialogs() {
  for (const box of document.querySelectorAll("dialog")) box.close();
}

export function curlButton(id, ...requests) {
  function onclick() {
    const box = open(
      "The requests behind this view",
      key.get() && p("Put your key in the variable ", code("LINKCAST_KEY"), " first."),
      requests.filter(Boolean).map(command),
      footer(button({ type: "button", onclick: () => box.close() }, "Close")),
    );
  }
  return button({ id, type: "button", class: "quiet", onclick }, "Copy as curl");
}

// Nothing is sent until the user agrees. `request` is a function, since it may depend on fields in `content`.
// `done` turns the reply into what is announced.
export function confirmChange({ title, content, action, danger, request, send, done }) {
  const [error, shown] = [p({ class: "error", role: "alert" }), div(command(request()))];
  const agree = button({ class: danger ? "danger" : "primary" }, action);
  const cancel = button({ type: "button", autofocus: true, onclick: () => box.close() }, "Cancel");
  // A change that has been sent cannot be called back, so nothing offers to.
  function saving(is) {
    agree.disabled = cancel.disabled = is;
    agree.textContent = is ? "Saving…" : action;
    box.setAttribute("closedby", is ? "none" : "closerequest");
  }
  async function onsubmit(event) {
    event.preventDefault();
    saving(true);
    try {
      announce(done(await send(request())));
      box.close();
      refresh();
    } catch (problem) {
      saving(false);
      cancel.focus();
      if (box.open) error.replaceChildren(span(problemText(problem)));
      else announce([`${action} failed. `, problemText(problem)]);
    }
  }
  const oninput = () => shown.replaceChildren(command(request()));
  const box = open(title,
    form({ onsubmit, oninput }, content, details(summary("As curl"), shown), error, footer(cancel, agree)));
}
