// How well the served lists have foreseen the links that arrived, beside trending.

import { commandBlock } from "./commands.js";
import { html, svg } from "./dom.js";
import { counted, modelName, moment, percent } from "./format.js";

const { div, h2, header, li, p, section, span, ul } = html;
const { circle, g, line, polyline, text, title } = svg;

const [HEIGHT, MARGIN] = [170, 8];
const MOST_DOTS = 60;
const SERIES = { model: "the served lists", trending: "trending" };

export const qualityCard = ({ quality }) =>
  section(
    { class: "card quality", "aria-label": "Quality" },
    header(h2("Quality over time"), span({ class: "note" }, "how many new links were in their source's top ten")),
    quality.length
      ? [legend(quality), chart(quality), period(quality)]
      : [p({ class: "story" }, "Nothing is measured yet. This measures as links arrive, and trains again when needed."),
        commandBlock("linkcast train --watch")],
  );

function legend(quality) {
  const sum = (count) => quality.reduce((total, measurement) => total + count(measurement), 0);
  const links = sum((measurement) => measurement.links);
  const overall = (series) => percent(sum((measurement) => measurement.links * measurement[series].hit_rate) / links);
  const entry = ([series, name]) =>
    li(span({ class: `swatch ${series}` }), span(span({ class: "figure" }, overall(series)), ` for ${name}`));
  return ul({ class: "legend" }, Object.entries(SERIES).map(entry),
    li({ class: "note" }, `of ${counted(links, "link")}`));
}

const period = (quality) =>
  div({ class: "spread note" }, [...new Set([quality[0], quality.at(-1)])].map(({ created }) => span(moment(created))));

// Measurements stand at even steps. Dots and text are placed by percentages, so that they keep their size at any width.
function chart(quality) {
  const rates = quality.flatMap((measurement) => Object.keys(SERIES).map((series) => measurement[series].hit_rate));
  const top = Math.max(Math.ceil(Math.max(...rates) * 10) / 10, 0.1);
  const x = (at) => 12 + 86 * (quality.length > 1 ? at / (quality.length - 1) : 0.5);
  const y = (rate) => HEIGHT - MARGIN - (rate / top) * (HEIGHT - 2 * MARGIN);
  const level = (rate) =>
    g({ class: "level" }, line({ x1: 36, x2: "100%", y1: y(rate), y2: y(rate) }), text({ y: y(rate) }, percent(rate)));
  const dot = (series) => (measurement, at) => {
    const { created, links, [series]: { hit_rate: rate, ndcg } } = measurement;
    const name = series === "model" ? modelName(measurement) : series;
    return circle({ cx: `${x(at)}%`, cy: y(rate), r: quality.length > MOST_DOTS ? 1.5 : 3.5 },
      title(`${name}, ${moment(created)}: ${percent(rate)} of ${counted(links, "link")}, NDCG@10 ${ndcg.toFixed(3)}`));
  };
  const curve = (series) =>
    g({ class: series },
      svg.svg({ viewBox: `0 0 100 ${HEIGHT}`, preserveAspectRatio: "none" },
        polyline({ points: quality.map((measurement, at) => [x(at), y(measurement[series].hit_rate)]).join(" ") })),
      quality.map(dot(series)));
  return svg.svg({ width: "100%", height: HEIGHT, role: "img", "aria-label": "The share at each measurement" },
    [0, top / 2, top].map(level), Object.keys(SERIES).reverse().map(curve));
}
