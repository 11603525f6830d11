// Sends reviews in the order in which they were made, and takes them back.
import { $, api } from "/shared/dom.js";

const TOAST_MS = 2500;
const FAILURE_MS = 10000;

export class Reviewer {
  #undos = [];
  #queue = Promise.resolve();
  #timer;

  constructor(onUndo) {
    $("undo").onclick = () =>
      this.#inTurn(async () => {
        const review = this.#undos.at(-1);
        if (!review) return;
        await api("/api/review", review);
        this.#undos.pop();
        onUndo(review.key);
        this.#say("Undone");
      });
  }

  edit(alert, fields) {
    this.#inTurn(async () => this.#undos.push(await api("/api/review", { key: alert.key, ...fields })));
  }

  #inTurn(step) {
    this.#queue = this.#queue
      .then(step)
      .catch((error) => this.#say(`Not saved: ${error.message}`, true))
      .then(() => ($("undo").disabled = !this.#undos.length));
    $("undo").disabled = false;
  }

  #say(textContent, failed = false) {
    Object.assign($("toast"), { textContent, hidden: false, className: failed ? "failed" : "" });
    clearTimeout(this.#timer);
    this.#timer = setTimeout(() => ($("toast").hidden = true), failed ? FAILURE_MS : TOAST_MS);
  }
}
