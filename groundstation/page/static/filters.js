import { $, el } from "/shared/dom.js";

const surveyName = (flight) => `${flight.site}, ${flight.survey}`;

export function setUpFilters(alerts, setup, onChange) {
  $("filter-polymer").append(...Object.keys(setup.polymers).map((name) => el("option", {}, name)));
  $("filter-colour").append(...setup.colours.map((name) => el("option", {}, name)));
  const read = () => {
    const [status, polymer, colour, confidence, flights] = ["status", "polymer", "colour", "confidence", "flights"].map(
      (name) => $(`filter-${name}`).value,
    );
    const isChosen = (flight) => [flight.id, surveyName(flight)].includes(flights);
    alerts.filter = { status, polymer, colour, confidence: Number(confidence), flights: flights ? isChosen : null };
    for (const select of $("filters").children) select.classList.toggle("narrowing", select.selectedIndex > 0);
    alerts.applyFilter();
  };
  for (const select of [...$("filters").children, $("filter-flights")]) {
    select.onchange = () => {
      read();
      onChange(select.id === "filter-flights");
    };
  }

  /** To be called when the flights have changed. */
  return () => {
    const chosen = $("filter-flights").value;
    const surveys = Map.groupBy(alerts.flights.toReversed(), surveyName);
    const options = [...surveys].flatMap(([name, flights]) => [
      el("option", { value: name }, name),
      ...flights.map(({ id, name, drone }) => el("option", { value: id }, `\u2003${name}${drone ? ` (${drone})` : ""}`)),
    ]);
    $("filter-flights").replaceChildren(el("option", { value: "" }, "All flights"), ...options);
    $("filter-flights").value = options.some((option) => option.value === chosen) ? chosen : "";
    read();
  };
}
