// The table of flights, survey results and exports.
import { $, api, el, request } from "/shared/dom.js";
import { surveySection } from "./survey.js";
import { moment } from "./words.js";

/** Run a slow step, and tell how it went at the foot of its dialog. */
async function attempt(dialog, waiting, step) {
  const outcome = dialog.querySelector(".outcome");
  Object.assign(outcome, { textContent: waiting, className: "outcome" });
  try {
    outcome.textContent = await step();
  } catch (error) {
    Object.assign(outcome, { textContent: error.message, className: "outcome failed" });
  }
}

function openWith(button, dialog, prepare) {
  dialog.querySelector(".close").onclick = () => dialog.close();
  button.onclick = () => {
    dialog.querySelector(".outcome").textContent = "";
    prepare();
    dialog.showModal();
  };
}

export function setUpFlights(alerts) {
  const dialog = $("flights-dialog");
  const save = (path, body) => attempt(dialog, "Saving…", () => api(path, body).then(() => "Saved."));
  const nameField = (flight, field) => {
    const input = el("input", { value: flight[field], maxLength: 120, ariaLabel: `${field} of ${flight.name}` });
    input.onchange = () => save("/api/place", { flight: flight.id, [field]: input.value });
    return input;
  };
  const versions = (flight) => {
    const options = flight.results.map(({ key, version, model, imported }) => {
      const name = version === "flown" ? (imported ? "As flown" : "From the radio") : "Detected again";
      return el("option", { value: key, selected: key === flight.result.key }, model ? `${name}: ${model}` : name);
    });
    const onchange = ({ target }) => save("/api/version", { result: Number(target.value) });
    return el("select", { ariaLabel: `results of ${flight.name}`, onchange }, ...options);
  };
  const row = (flight) => {
    const about = [flight.drone, moment(flight.started_unix_s), flight.simulated && "simulated"].filter(Boolean);
    const title = el("span", {}, el("b", {}, flight.name), el("small", {}, about.join(" · ")));
    const cells = [title, nameField(flight, "site"), nameField(flight, "survey"), versions(flight)];
    return el("tr", {}, ...cells.map((cell) => el("td", {}, cell)));
  };
  const draw = () => $("flight-rows").replaceChildren(...alerts.flights.map(row).reverse());

  openWith($("open-flights"), dialog, draw);
  $("import").onsubmit = (event) => {
    event.preventDefault();
    attempt(dialog, "Importing…", async () => {
      const { flights } = await api("/api/import", { path: $("import-path").value });
      return flights.length === 1 ? "Imported 1 flight." : `Imported ${flights.length} flights.`;
    });
  };
  return () => dialog.open && !$("flight-rows").contains(document.activeElement) && draw();
}

export function setUpResults(alerts, symbols, setup) {
  const dialog = $("export-dialog");
  const selection = () => {
    const { flights, polymer, colour, confidence } = alerts.filter;
    return {
      flights: flights ? alerts.shownFlights().map((flight) => flight.id) : [],
      polymers: polymer ? [polymer] : [],
      colours: colour ? [colour] : [],
      min_confidence: confidence,
    };
  };
  const ask = async (format, choices = {}, mosaic = false) => {
    const shoreline = await $("export-shoreline").files[0]?.text();
    return request("/api/export", { format, selection: { ...selection(), ...choices }, shoreline, mosaic });
  };
  const scope = () => {
    const chosen = ["flights", "polymer", "colour", "confidence"].map((name) => $(`filter-${name}`).selectedOptions[0].text);
    return `As filtered: ${chosen.join(" · ")}.`;
  };

  openWith($("open-survey"), $("survey-dialog"), () => {
    $("surveys").replaceChildren();
    attempt($("survey-dialog"), "Counting…", async () => {
      const { surveys } = await (await ask("summary")).json();
      $("surveys").replaceChildren(...surveys.reverse().map((results) => surveySection(results, symbols)));
      return surveys.length ? `${scope()} Export has the full report, with its limits.` : "There are no flights yet.";
    });
  });
  openWith($("open-export"), dialog, () => {
    $("export-scope").textContent = `${scope()} An item seen on several passes is written once.`;
    $("export-confirmed").checked = alerts.filter.status === "confirmed";
  });
  for (const button of $("formats").children) {
    const { format } = button.dataset;
    button.onclick = () =>
      attempt(dialog, "Working…", async () => {
        const choices = { confirmed_only: $("export-confirmed").checked, include_rejected: $("export-rejected").checked };
        const response = await ask(format, choices, $("export-mosaic").checked);
        el("a", { href: URL.createObjectURL(await response.blob()), download: setup.files[format] }).click();
        return `Saved ${setup.files[format]} to your downloads.`;
      });
  }
}
