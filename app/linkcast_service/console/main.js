// The console's entry point: whenever the address or the graph changes, the view is built anew and swapped in.

import { findAccess, keyView } from "./access.js";
import { readAddress, refresh } from "./address.js";
import { key } from "./api.js";
import { basketView } from "./basket.js";
import { setHome } from "./commands.js";
import { closeDialogs } from "./dialogs.js";
import { editView } from "./edit.js";
import { exploreView } from "./explore.js";
import { counted } from "./format.js";
import { modelsView } from "./models.js";
import { swapView } from "./swap.js";
import { trendingView } from "./trending.js";
import { watch } from "./watch.js";
import { failure, message } from "./widgets.js";

const VIEWS = new Map([["trending", trendingView], ["basket", basketView], ["edit", editView], ["models", modelsView]]);
const [main, summary, forget] = ["main", "#summary", "#forget"].map((name) => document.querySelector(name));
let latest = 0;

async function build() {
  try {
    const access = await findAccess();
    if (!access) return { access, view: keyView() };
    setHome(access.graph);
    const view = access.reads ? (VIEWS.get(readAddress().view) ?? exploreView) : editView;
    return { access, view: await view(access) };
  } catch (error) {
    return { view: message("This view cannot be shown", failure(error)), error };
  }
}

async function render() {
  const turn = ++latest;
  main.ariaBusy = true;
  const { access, view, error } = await build();
  if (turn !== latest) return; // a later render has begun

  const place = readAddress();
  swapView(main, view, place);
  main.ariaBusy = false;
  showPlace(access, place);
  watch(access, error, place);
}

function showPlace(access, { view, node }) {
  const links = [...document.querySelectorAll("[data-view]")];
  const current = links.find((link) => link.dataset.view === view) ?? links[0];
  document.title = `${node ?? current.textContent} · linkcast`;
  for (const link of links) {
    link.ariaCurrent = link === current ? "page" : null;
    link.hidden = access?.[link.dataset.needs] === false;
  }
  const { kind, nodes, edges, revision } = access?.graph ?? {};
  const facts = kind ? [kind, counted(nodes, "node"), counted(edges, "link"), `revision ${revision}`] : [];
  summary.textContent = facts.join(" · ");
  forget.hidden = !key.get();
}

forget.addEventListener("click", () => {
  key.forget();
  refresh();
});
addEventListener("hashchange", closeDialogs);
addEventListener("hashchange", render);
addEventListener("refresh", render);
render();
