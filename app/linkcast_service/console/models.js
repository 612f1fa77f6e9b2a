// The models view: each version's figures beside its baseline's, and switching between versions.

import { requests, send } from "./api.js";
import { canTrain, commandBlock } from "./commands.js";
import { confirmChange, curlButton } from "./dialogs.js";
import { html } from "./dom.js";
import { moment, number, percent } from "./format.js";
import { qualityCard } from "./quality.js";
import { badge, message } from "./widgets.js";

const { a, button, code, div, h1, h2, header, p, section, span, table, tbody, td, th, thead, tr } = html;

const fixed = (value) => value.toFixed(4);
const METRICS = {
  ndcg: { title: "NDCG@10", hint: "higher is better", format: fixed, sign: 1 },
  matched_auc: { title: "AUC, degrees matched", hint: "higher is better", format: fixed, sign: 1 },
  auc: { title: "AUC", hint: "higher is better", format: fixed, sign: 1 },
  average_precision: { title: "Average precision", hint: "higher is better", format: fixed, sign: 1 },
  mse: { title: "Squared error", hint: "scaled; lower is better", format: number, sign: -1 },
  mae: { title: "Mean error", hint: "in your units", format: number },
  spearman: { title: "Rank correlation", hint: "1 is perfect", format: fixed },
  coverage: { title: "In the 80% range", hint: "80% is ideal", format: percent },
};
const JOBS = {
  link: "predicts whether two nodes will link",
  recommend: "lists whom a node will link to next",
  weight: "predicts a link's weight",
};

export function modelsView(access) {
  const registry = access.models;
  if (!registry) return message("Models need an admin key", p("Use a key from ", code("LINKCAST_ADMIN_KEYS"), "."));
  const { models, defaults } = registry;
  const curl = curlButton("models-curl", requests.models());
  if (!models.length) {
    return message("No model is trained yet",
      p(`Until one is, ${defaults.recommend.name} makes the lists, and ${defaults.link.name} scores pairs.`),
      canTrain(access)
        ? [p("Train, and the server takes up the new models by itself."), commandBlock("linkcast train")]
        : p(`Training needs ${registry.fewest_edges} links. `, a({ href: "#/edit" }, "Add some"), "."),
      curl);
  }
  const names = [...new Set(models.map(({ name }) => name))];
  return div(
    { class: "models" },
    header(h1("Models"), div({ class: "actions" }, curl)),
    p({ class: "story" }, "Each version and a simple baseline were tested on links that training did not see."),
    names.map((name) => modelCard(models.filter((version) => version.name === name).reverse(), defaults)),
    qualityCard(registry),
  );
}

function modelCard(versions, defaults) {
  const [{ name, task }] = versions;
  const shown = Object.keys(METRICS).filter((metric) => versions.some(({ metrics }) => metric in metrics));
  const column = (title, hint) => th({ scope: "col" }, title, div({ class: "note" }, hint));
  const active = versions.find((version) => version.active);
  const row = (version) =>
    tr(
      th({ scope: "row" },
        `Version ${version.version} `,
        version.active && badge("active", "good"),
        version.pinned && badge("pinned", "warning"),
        version.serving && !version.active && badge("answering instead", "warning"),
        div({ class: "note" }, `${moment(version.created)}, revision ${version.revision}`),
        version.error && div({ class: "error" }, version.error)),
      shown.map((metric) => metricCell(metric, version.metrics)),
      td({ class: "action" },
        version.active ? version.pinned && unpin(version) : activate(version, active, versions[0])),
    );
  return section(
    { class: "card", "aria-label": name },
    header(
      h2(name),
      span({ class: "note" }, JOBS[task]),
      defaults[task]?.name === name && badge("default"),
    ),
    table(
      thead(tr(column("Version"), shown.map((metric) => column(METRICS[metric].title, METRICS[metric].hint)), td())),
      tbody(versions.map(row)),
    ),
  );
}

function metricCell(metric, metrics) {
  const { title, format, sign } = METRICS[metric];
  const [value, baseline] = [metrics[metric], metrics[`baseline_${metric}`]];
  if (typeof value !== "number") return td({ "data-title": title }, "–");
  const compared = typeof baseline === "number";
  return td(
    { "data-title": title },
    span({ class: "figure" }, format(value)),
    compared && sign * (value - baseline) < 0 && [" ", badge("worse than baseline", "warning")],
    compared && div({ class: "note" }, `baseline ${format(baseline)} (${metrics.baseline})`),
  );
}

function changeButton(name, version, change) {
  const onclick = () => confirmChange({ send, ...change });
  return button({ id: `${name}-${version}`, type: "button", onclick }, change.action);
}

function activate({ name, version }, active, newest) {
  const back = version < active?.version;
  return changeButton(name, version, {
    title: `${back ? "Roll back" : "Switch"} ${name} to version ${version}?`,
    content: p("It answers every client from then on.",
      version < newest.version && " It will be pinned: no training replaces it until you unpin it."),
    action: back ? "Roll back" : "Activate",
    request: () => requests.activate(name, version),
    done: () => `${name} version ${version} is active.`,
  });
}

const unpin = ({ name, version }) =>
  changeButton(name, version, {
    title: `Unpin ${name}?`,
    content: p(`Version ${version} stays active until the next training replaces it.`),
    action: "Unpin",
    request: () => requests.unpin(name),
    done: () => `${name} is no longer pinned.`,
  });
