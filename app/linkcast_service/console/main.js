// The console's entry point: whenever the address or the graph changes, the view is built anew and swapped in.

import { findAccess, keyView } from "./access.js";
import { readAddress, refresh } from "./address.js";
import { key } from "./api.js";
import { exploreView } from "./explore.js";
import { counted } from "./format.js";
import { modelsView } from "./models.js";
import { failure, message } from "./widgets.js";

const VIEWS = { explore: exploreView, models: modelsView };
const [main, summary, forget] = ["main", "#summary", "#forget"].map((name) => document.querySelector(name));
let latest = 0;
let shownOther;

async function build() {
  try {
    const access = await findAccess();
    return { access, view: access ? await VIEWS[readAddress().view](access) : keyView() };
  } catch (error) {
    return { view: message("This view cannot be shown", failure(error)) };
  }
}

async function render() {
  const turn = ++latest;
  main.ariaBusy = true;
  const { access, view } = await build();
  if (turn !== latest) return; // a later render has begun

  const focused = main.contains(document.activeElement) && document.activeElement.id;
  main.replaceChildren(view);
  main.ariaBusy = false;
  if (focused !== false) (document.getElementById(focused) ?? main).focus({ preventScroll: true });
  main.querySelector("[autofocus]")?.focus();
  showPlace(access?.graph, readAddress());
}

function showPlace(graph, { view, node, other }) {
  document.title = `${view === "models" ? "Models" : (node ?? "Explore")} · linkcast`;
  for (const link of document.querySelectorAll("[data-view]")) {
    link.ariaCurrent = link.dataset.view === view ? "page" : null;
  }
  const { kind, nodes, edges, revision } = graph ?? {};
  const facts = graph ? [kind, counted(nodes, "node"), counted(edges, "link"), `revision ${revision}`] : [];
  summary.textContent = facts.join(" · ");
  forget.hidden = !key.get();

  // On a narrow screen the pair lies below the list, where a choice would go unseen.
  const pair = document.getElementById("pair");
  if (other && other !== shownOther && pair?.offsetTop > pair?.previousSibling.offsetTop) pair.scrollIntoView();
  shownOther = other;
}

forget.addEventListener("click", () => {
  key.forget();
  refresh();
});
addEventListener("hashchange", render);
render();
