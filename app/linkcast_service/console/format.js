// Numbers, times and nodes as text.

const whole = new Intl.NumberFormat("en", { maximumFractionDigits: 0 });
const rounded = new Intl.NumberFormat("en", { maximumSignificantDigits: 3 });
const days = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeZone: "UTC" }); // as a log's dates are read
const moments = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "short" });

export function number(value) {
  if (value === null || value === undefined) return "–";
  const size = Math.abs(value);
  if (size >= 1e9 || (size > 0 && size < 1e-4)) return value.toExponential(2);
  return (size >= 100 ? whole : rounded).format(value);
}

export const counted = (count, noun) => `${whole.format(count)} ${noun}${count === 1 ? "" : "s"}`;
export const percent = (share) => `${Math.round(100 * share)}%`;
export const day = (time) => days.format(new Date(time));
export const moment = (time) => moments.format(new Date(time));
export const edgeFacts = ({ weight, types, time }) =>
  [weight !== null && `weight ${number(weight)}`, ...types, time && day(time)].filter(Boolean).join(", ");
export const interval = ({ low, high }) => `${number(low)} to ${number(high)}`;
export const modelName = ({ name, version }) => (version ? `${name} v${version}` : name);
export const nodeName = ({ id, label }) => label || id;
export const fullName = ({ id, label }) => (label ? `${label} (${id})` : id);

// Where there is little room: a code such as SFO says more than the start of a label, and a serial number says less.
export const shortName = (node) => (/^[A-Z]{2,5}$/.test(node.id) ? node.id : nodeName(node));

// A trained link model's scores are odds against a random pair. Those of `next` are shares of one list.
export const scoresOdds = (model) => Boolean(model.version) && model.name !== "next";

// A link model's best scores crowd below 1, so they get the decimals that show their distance from it.
export function scoreFormat(scores, model) {
  if (!scoresOdds(model)) return number;
  const gap = Math.min(1, ...scores.map((score) => Math.min(score, 1 - score)));
  const tied = new Set(scores.map((score) => score.toFixed(3))).size < new Set(scores).size;
  const decimals = Math.min(6, Math.max(tied ? 4 : 3, Math.ceil(-Math.log10(gap)) + 1));
  return (score) => score?.toFixed(decimals) ?? "–";
}
