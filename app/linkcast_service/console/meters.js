// The small bars beside scores and weights. The rows of one list share a scale.

import { html } from "./dom.js";
import { scoresOdds } from "./format.js";

const { span } = html;

const logOdds = (score) => Math.log(Math.max(score, 1e-7) / Math.max(1 - score, 1e-7));
const meter = (kind, shares) => span({ class: `meter ${kind}`, "aria-hidden": "true", ...shares });

// A link model's bar shows the odds, on which 0.999 is as far from 0.99 as 0.99 is from 0.9.
export function scoreMeters(scores, model) {
  const curve = scoresOdds(model) ? logOdds : (score) => score;
  const values = scores.map(curve);
  const [least, most] = scoresOdds(model)
    ? [Math.min(0, ...values) - 0.5, Math.max(logOdds(0.99), ...values)]
    : [0, Math.max(...values) || 1];
  return (score) => meter("score", { "--from": 0, "--to": (curve(score) - least) / (most - least) });
}

// Positive weights often span orders of magnitude, so they are placed by their logarithms.
export function intervalMeters(items) {
  const ends = items.flatMap(({ low, high }) => [low, high]);
  const curve = Math.min(...ends) > 0 ? Math.log : (value) => value;
  const [least, most] = [curve(Math.min(...ends)), curve(Math.max(...ends))];
  const share = (value) => (most > least ? (curve(value) - least) / (most - least) : 0.5);
  return ({ weight, low, high }) =>
    meter("interval", { "--from": share(low), "--at": share(weight), "--to": share(high) });
}
