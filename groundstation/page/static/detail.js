// The selected alert: its evidence, and the buttons that review it.
import { $, api, el } from "/shared/dom.js";
import { kindName } from "./alerts.js";
import { drawSpectrum } from "./spectrum.js";
import { badge } from "./symbols.js";
import { area, clock, length, percent } from "./words.js";

const NO_DETAILS = { item: [], typical: [] };

export class Detail {
  #alerts;
  #symbols;
  #setup;
  #alert = null;
  #drawnChange = null;
  #details = NO_DETAILS;

  constructor(alerts, symbols, setup, reviewer) {
    [this.#alerts, this.#symbols, this.#setup] = [alerts, symbols, setup];
    // A second press takes the choice back.
    for (const button of $("actions").querySelectorAll("[data-verdict]")) {
      const { verdict } = button.dataset;
      button.onclick = () => reviewer.edit(this.#alert, { verdict: this.#alert.verdict === verdict ? null : verdict });
    }
    $("collected").onclick = () => reviewer.edit(this.#alert, { collected: !this.#alert.collected });
    Object.entries(setup.polymers).forEach(([polymer, colour], index) => {
      const button = el("button", { title: `It is ${polymer}` }, `${polymer.split(" ")[0]} `, el("kbd", {}, index + 1));
      Object.assign(button.dataset, { polymer, key: index + 1 });
      button.style.borderBottomColor = colour;
      button.onclick = () => reviewer.edit(this.#alert, { checked_polymer: this.#alert.checked === polymer ? null : polymer });
      $("actions").append(button);
    });

    $("note").onblur = () => {
      if (this.#alert && $("note").value !== this.#alert.note) reviewer.edit(this.#alert, { note: $("note").value });
    };
    $("note").onkeydown = (event) => {
      if (event.key === "Escape") $("note").value = this.#alert.note;
      if (event.key === "Escape" || (event.key === "Enter" && !event.shiftKey)) {
        event.preventDefault();
        $("note").blur();
      }
    };
  }

  show(alert) {
    const isOther = alert?.key !== this.#alert?.key;
    if (isOther) $("note").blur(); // saves a half-typed note to the alert that it was meant for
    if (!isOther && alert === this.#alert && alert?.change === this.#drawnChange) return;
    [this.#alert, this.#drawnChange] = [alert, alert?.change];
    [$("hint").hidden, $("selected").hidden] = [Boolean(alert), !alert];
    if (!alert) return;
    if (isOther) this.#details = NO_DETAILS;
    this.#draw();
    const { change } = alert;
    api(`/api/alerts/${alert.key}`).then(
      (details) => {
        if (alert !== this.#alert || change !== alert.change) return;
        this.#details = details;
        this.#draw();
      },
      () => (this.#drawnChange = null), // asked again with the feed's next answer
    );
  }

  #draw() {
    const [alert, details] = [this.#alert, this.#details];
    const corrected = alert.polymer === alert.detected ? "" : ` as ${alert.detected}`;
    const facts = {
      Confidence: percent(alert.confidence) + corrected,
      Length: length(alert.lengthM) + (details.ended === false ? " so far" : ""),
      Area: area(details.area_m2),
      Position: alert.lat === null ? "none" : `${alert.lat.toFixed(6)}, ${alert.lon.toFixed(6)}`,
      Within: length(alert.errorM),
      Seen: [clock(alert.time), this.#alerts.flightOf(alert)?.name].filter(Boolean).join(", "),
    };
    $("title").replaceChildren(this.#symbols.icon(alert.polymer), `${kindName(alert)} #${alert.id}`, badge(alert));
    $("facts").replaceChildren(
      ...Object.entries(facts).flatMap(([name, text]) => [el("dt", {}, name), el("dd", {}, text || "–")]),
    );
    const source = `/api/alerts/${alert.key}/picture?${details.picture_bytes}`;
    if (!details.picture_bytes) $("picture").replaceChildren(details === NO_DETAILS ? "" : "No picture");
    else if (!$("picture").firstChild?.src?.endsWith(source)) $("picture").replaceChildren(el("img", { alt: "The item", src: source }));
    drawSpectrum($("spectrum"), this.#setup.wavelengths, details.item, details.typical);
    $("typical-name").textContent = `typical ${alert.polymer}`;

    for (const button of $("actions").children) {
      const { verdict, polymer } = button.dataset;
      button.ariaPressed = verdict ? alert.verdict === verdict : polymer ? alert.checked === polymer : alert.collected;
    }
    if (document.activeElement !== $("note")) $("note").value = alert.note;
  }
}
