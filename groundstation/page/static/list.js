// Only the rows in view exist, however long the list is.
import { $, el } from "/shared/dom.js";
import { kindName } from "./alerts.js";
import { badge } from "./symbols.js";
import { clock, length, percent } from "./words.js";

const ROW_PIXELS = 52; // as in station.css

export class AlertList {
  #alerts;
  #symbols;
  #top = null;
  selected = null;

  constructor(alerts, symbols, onSelect) {
    [this.#alerts, this.#symbols] = [alerts, symbols];
    $("list").onscroll = () => this.#drawRows();
    new ResizeObserver(() => this.#drawRows()).observe($("list"));
    $("rows").onclick = ({ target }) => onSelect(alerts.byKey.get(Number(target.dataset.key)));
  }

  /** New alerts enter at the top, and leave the rows of someone who has scrolled down where they are. */
  draw(toTop = false) {
    const { shown, total } = this.#alerts;
    const noun = total === 1 ? "alert" : "alerts";
    const part = shown.length === total ? "" : `${shown.length.toLocaleString("en")} of `;
    $("count").textContent = total ? `${part}${total.toLocaleString("en")} ${noun}` : "No alerts yet";
    $("rows").style.height = `${shown.length * ROW_PIXELS}px`;
    const [list, anchor] = [$("list"), shown.indexOf(this.#top)];
    if (toTop) list.scrollTop = 0;
    else if (list.scrollTop > 0 && anchor >= 0) list.scrollTop = anchor * ROW_PIXELS + (list.scrollTop % ROW_PIXELS);
    this.#drawRows();
  }

  select(alert) {
    this.selected = alert;
    const [list, top] = [$("list"), this.#alerts.shown.indexOf(alert) * ROW_PIXELS];
    if (top >= 0) list.scrollTop = Math.min(top, Math.max(list.scrollTop, top + ROW_PIXELS - list.clientHeight));
    this.#drawRows();
  }

  #drawRows() {
    const first = Math.floor($("list").scrollTop / ROW_PIXELS);
    const visible = this.#alerts.shown.slice(first, first + Math.ceil($("list").clientHeight / ROW_PIXELS) + 2);
    this.#top = visible[0];
    $("rows").style.paddingTop = `${first * ROW_PIXELS}px`;
    // Rows are kept and refilled, because a row that was replaced between press and release would lose the click.
    const kept = new Map([...$("rows").children].map((row) => [Number(row.dataset.key), row]));
    const rows = visible.map((alert) => this.#fill(kept.get(alert.key) ?? el("div", { className: "row", role: "option" }), alert));
    for (const row of kept.values()) if (!rows.includes(row)) row.remove();
    rows.forEach((row, index) => {
      if ($("rows").children[index] !== row) $("rows").insertBefore(row, $("rows").children[index] ?? null);
    });
  }

  #fill(row, alert) {
    const facts = [clock(alert.time), length(alert.lengthM), percent(alert.confidence), alert.lat === null && "no position", alert.note];
    row.dataset.key = alert.key;
    row.ariaSelected = alert === this.selected;
    row.replaceChildren(
      this.#symbols.icon(alert.polymer, alert.rejected || alert.collected),
      el("b", {}, kindName(alert)),
      el("span", {}, badge(alert)),
      el("small", {}, facts.filter(Boolean).join(" · ")),
    );
    return row;
  }
}
