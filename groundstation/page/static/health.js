// A bar for each drone and for trouble with the link, and the sounds.
import { $, api, el } from "/shared/dom.js";

const ALARM_EVERY_MS = 8000;
const CHIME_EVERY_MS = 400;

export class Sounds {
  #audio = null;
  #last = { chime: -Infinity, alarm: -Infinity };

  constructor() {
    $("sound").onclick = () => {
      this.#audio?.close();
      this.#audio = this.#audio ? null : new AudioContext();
      Object.assign($("sound"), { ariaPressed: Boolean(this.#audio), textContent: this.#audio ? "Sound on" : "Sound off" });
      this.chime();
    };
  }

  chime = () => this.#play("chime", CHIME_EVERY_MS, [880, 1320]);
  alarm = () => this.#play("alarm", ALARM_EVERY_MS, [520, 390, 520, 390, 520, 390]);

  #play(name, everyMs, notesHz) {
    if (!this.#audio || performance.now() - this.#last[name] < everyMs) return;
    this.#last[name] = performance.now();
    const [tone, now] = [new OscillatorNode(this.#audio, { type: "triangle" }), this.#audio.currentTime];
    notesHz.forEach((hz, index) => tone.frequency.setValueAtTime(hz, now + index * 0.12));
    tone.connect(this.#audio.destination);
    tone.start();
    tone.stop(now + notesHz.length * 0.12);
  }
}

const bars = new Map();

/** Returns the word for the worst trouble, if there is any. */
export function drawHealth({ drones, link }) {
  const refused = link.counts.forged ? ` ${link.counts.forged} messages were refused as damaged, forged or from another key.` : "";
  const statuses = [...drones];
  if (link.problems.length) statuses.push({ name: "", state: "LINK FAULT", level: "bad", reasons: link.problems });
  else if (!drones.length && link.addresses.length) {
    statuses.push({ name: "", state: "NO DRONE", level: "waiting", note: `Listening on ${link.addresses.join(", ")}.${refused}` });
  }
  for (const [name, bar] of bars) {
    if (!statuses.some((status) => status.name === name) && bars.delete(name)) bar.remove();
  }
  statuses.forEach((status) => fillBar(status, link.counts));
  return statuses.find((status) => status.level === "bad")?.state;
}

function fillBar({ name, state, level, silent = false, note = name, reasons = [], gauges = [] }, counts) {
  if (!bars.has(name)) {
    const parts = [["b", "state"], ["b", "name"], ["span", "reasons"], ["span", "gauges"]];
    const dismiss = el("button", { onclick: () => api("/api/forget", { name }) }, "Dismiss");
    bars.set(name, el("div", {}, ...parts.map(([tag, className]) => el(tag, { className })), dismiss));
    $("drones").append(bars.get(name));
  }
  const bar = Object.assign(bars.get(name), { className: `drone ${level}` });
  const [stateText, nameText, reasonsText, gaugeRow, dismiss] = bar.children;
  [stateText.textContent, nameText.textContent, reasonsText.textContent] = [state, note, reasons.join("\n")];
  dismiss.hidden = !silent;
  const refused = gauges.length && counts.forged ? [["Refused", counts.forged.toLocaleString("en"), true]] : [];
  gaugeRow.replaceChildren(
    ...[...gauges, ...refused].map(([label, text, worrying]) =>
      el("span", { className: worrying ? "gauge worrying" : "gauge" }, el("small", {}, label), text),
    ),
  );
}
