// Each survey's main results, for the flights and filters that are chosen.
import { el } from "/shared/dom.js";

const number = (value, places = 0) =>
  value === null ? "–" : value.toLocaleString("en", { minimumFractionDigits: places, maximumFractionDigits: places });

function table(heading, tallies, label = (name) => name) {
  const row = (tag, first, ...cells) =>
    el("tr", {}, el(tag, {}, first), ...cells.map((text) => el(tag, { className: "number" }, text)));
  const rows = Object.entries(tallies).map(([name, tally]) =>
    row("td", label(name), number(tally.items), number(tally.area_m2, 2), number(tally.per_hectare)),
  );
  return el("table", {}, el("thead", {}, row("th", heading, "Items", "m²", "Per ha")), el("tbody", {}, ...rows));
}

export function surveySection(results, symbols) {
  const { total, shoreline, change, swept_margin_share: margin } = results;
  const difference = change && change.after.all.per_hectare - change.before.all.per_hectare;
  const tiles = [
    [number(total.items), "items, each counted once"],
    [number(total.per_hectare), "per hectare searched"],
    shoreline && [number(shoreline.per_100_m), "per 100 m of shoreline"],
    [`${number(results.swept_m2)} m²`, `of ground swept${margin === null ? "" : `, ± ${number(100 * margin)}%`}`],
    change && [`${difference > 0 ? "+" : ""}${number(difference)}`, `per hectare since ${change.since}, on shared ground`],
  ];
  const tile = ([value, text]) => el("div", { className: "tile" }, el("b", {}, value), el("span", {}, text));
  const polymers = table("Polymer", results.by_polymer, (name) => el("span", {}, symbols.icon(name), ` ${name}`));
  return el(
    "section",
    {},
    el("h3", {}, `${results.site}, ${results.survey}`),
    el("div", { className: "tiles" }, ...tiles.filter(Boolean).map(tile)),
    el("div", { className: "tables" }, polymers, table("Size", results.by_size)),
    ...results.notes.map((note) => el("p", { className: "note" }, note)),
  );
}
