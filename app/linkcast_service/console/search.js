// A box for choosing a node: a combobox over the API's search or, if the key may not search, a field for an id.

import { requests, send } from "./api.js";
import { html } from "./dom.js";
import { counted } from "./format.js";
import { badge, named } from "./widgets.js";

const { div, input, li, span, ul } = html;

const SHOWN = 8;
const PAUSE_MS = 120;
const NONE = "No node has those words in its id or label.";

export function nodeSearch({ id, title, graph, side, onchoose }) {
  const list = ul({ id: `${id}-options`, role: "listbox", "aria-label": "Nodes", hidden: true });
  const box = input({ id, type: "search", placeholder: title, "aria-label": title, autocomplete: "off", onkeydown });
  let [found, active, timer, searched] = [[], 0, 0, null];

  function show(open) {
    list.hidden = !open;
    box.setAttribute("aria-expanded", open);
    box.setAttribute("aria-activedescendant", open && found.length ? `${id}-${active}` : "");
    found.forEach((_, at) => list.children[at].setAttribute("aria-selected", at === active));
  }

  function choose(node) {
    box.value = "";
    if (graph) show(false);
    onchoose(node);
  }

  const option = (node, at) =>
    li(
      { id: `${id}-${at}`, role: "option", onclick: () => choose(node) },
      span({ class: "name" }, named(node)),
      graph.kind === "bipartite" && badge(node.side),
      span({ class: "note" }, counted(node.degree, "neighbor")),
    );

  async function search() {
    const text = box.value;
    const reply = await send(requests.nodes({ search: text, side, limit: SHOWN })).catch((error) => ({ error }));
    if (text !== box.value) return;
    [found, active, searched] = [reply.nodes ?? [], 0, text];
    const more = reply.total > found.length && `And ${counted(reply.total - found.length, "other")}. Type more words.`;
    const remark = li({ class: "note", role: "status" }, reply.error?.message ?? (more || NONE));
    list.replaceChildren(...found.map(option), ...(found.length && !more ? [] : [remark]));
    show(document.activeElement === box);
  }

  async function onkeydown(event) {
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (event.isComposing) return;
    if (!graph) {
      if (event.key === "Enter" && box.value.trim()) choose({ id: box.value.trim(), side });
    } else if (step) {
      event.preventDefault();
      if (list.hidden || !found.length) return search();
      active = (active + step + found.length) % found.length;
      show(true);
    } else if (event.key === "Enter" && (box.value || !list.hidden)) {
      clearTimeout(timer);
      if (searched !== box.value) await search();
      if (searched === box.value && found.length) choose(found[active]);
    } else if (event.key === "Escape") show(false);
  }

  if (graph) {
    box.setAttribute("role", "combobox");
    box.setAttribute("aria-controls", list.id);
    box.oninput = () => {
      clearTimeout(timer);
      timer = setTimeout(search, PAUSE_MS);
    };
    box.onclick = search;
    box.onblur = () => show(false);
    list.onmousedown = (event) => event.preventDefault(); // or the box would blur, and the list close, before the click
    show(false);
  }
  return div({ class: "search" }, box, list);
}
