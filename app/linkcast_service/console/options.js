// The controls above a list, and asking for the page of it that they and the address name.

import { address, go } from "./address.js";
import { nullOn, requests, send } from "./api.js";
import { html } from "./dom.js";
import { number } from "./format.js";
import { PAGE, choice, failure, field } from "./widgets.js";

const { a, datalist, div, input, option } = html;

const MOST_OFFERED = 300; // categories
const UNTRAINED_LISTS = ["recent-walks", "trending"];
const RESET = { model: null, rank_by: null, category: null, order: null, page: null };
let known = {}; // the categories last fetched, since counting them reads every node

export const pageOf = ({ page }) => Math.max(1, parseInt(page) || 1);
export const offsetOf = (place) => (pageOf(place) - 1) * PAGE;
export const listQuery = (place) => ({ k: PAGE, offset: offsetOf(place), category: place.category });
export const options = (...controls) => div({ class: "controls options" }, controls);
export const change = (name) => (value) => go({ [name]: value.trim(), page: null });

// The model that scores pairs. One that only makes lists cannot.
export const pairModel = ({ model }) => (["next", ...UNTRAINED_LISTS].includes(model) ? undefined : model);

// An address can name a model that is gone, or a page that is out of reach.
export const listFailure = (place) => (error) =>
  failure(error, Object.keys(RESET).some((name) => place[name]) &&
    a({ class: "button", href: address(RESET) }, "Use the default options"));

export function modelChoice({ models }, { model }) {
  if (!models) return null;
  const trained = models.models.filter((version) => version.serving && version.task !== "weight");
  const names = new Set([...trained.map((version) => version.name), ...UNTRAINED_LISTS, ...models.heuristics]);
  const standard = models.defaults.recommend.name;
  names.add(model || standard).delete(standard);
  return choice("Model", [["", standard], ...[...names].map((name) => [name, name])], model, change("model"));
}

export const rankChoice = ({ models }, { rank_by }) =>
  (!models || models.defaults.weight) &&
  choice("Rank by", [["", "score"], ["weight", "weight"]], rank_by, change("rank_by"));

async function findCategories({ revision }, side) {
  if (known.revision !== revision || known.side !== side) {
    const reply = await send(requests.categories({ side, limit: MOST_OFFERED })).catch(nullOn(422));
    known = { revision, side, reply };
  }
  return known.reply;
}

// A choice among the categories of the side that is listed or, if they are not all known, a field.
export async function categoryChoice({ graph }, { category = "" }, side) {
  const { total, categories = [] } = (graph && (await findCategories(graph, side))) ?? {};
  if (total !== categories.length) {
    const onchange = ({ target }) => {
      target.dataset.used = true;
      change("category")(target.value);
    };
    const entry = input({ id: "category", list: "categories", value: category, placeholder: "any", onchange });
    return [field("Category", entry), datalist({ id: "categories" }, categories.map(({ name }) => option(name)))];
  }
  const choices = categories.map(({ name, nodes }) => [name, `${name} (${number(nodes)})`]);
  const [chosen] = choices.find(([name]) => name.toLowerCase() === category.toLowerCase()) ?? [];
  if (category && !chosen) choices.push([category, `${category} (0)`]);
  return choices.length > 0 && choice("Category", [["", "any"], ...choices], chosen ?? category, change("category"));
}
