// Each polymer has a shape as well as a colour, for colour-blind eyes and washed-out screens.
import { el } from "/shared/dom.js";

const SHAPES = [
  "M0-.9a.9.9 0 0 0 0 1.8a.9.9 0 0 0 0-1.8",
  "M-.8-.8h1.6v1.6h-1.6z",
  "M0-1.1L1.05.8h-2.1z",
  "M0-1.1L1.1 0L0 1.1L-1.1 0z",
  "M0 1.1L1.05-.8h-2.1z",
  "M-.4-1h.8v.6h.6v.8h-.6v.6h-.8v-.6h-.6v-.8h.6z",
];
const INK = "#0d1b22";
const ICON_RADIUS = 7.5;

export class Symbols {
  #sprites = new Map();
  #icons = new Map();

  constructor(colours) {
    this.colours = colours;
  }

  /** A canvas, three radii wide. A hollow symbol is an item that is gone or rejected. */
  sprite(polymer, radius, hollow = false, density = devicePixelRatio) {
    const name = `${polymer} ${radius} ${hollow} ${density}`;
    if (!this.#sprites.has(name)) {
      const side = Math.ceil(3 * radius * density);
      const pen = el("canvas", { width: side, height: side }).getContext("2d");
      const shape = new Path2D(SHAPES[Object.keys(this.colours).indexOf(polymer)]);
      pen.setTransform(radius * density, 0, 0, radius * density, side / 2, side / 2);
      Object.assign(pen, { lineJoin: "round", lineWidth: 0.6, strokeStyle: "white" });
      if (radius > 5) pen.stroke(shape);
      Object.assign(pen, { lineWidth: 0.22, strokeStyle: hollow ? "#62747d" : INK });
      pen.fillStyle = hollow ? "white" : this.colours[polymer];
      pen.fill(shape);
      pen.stroke(shape);
      this.#sprites.set(name, pen.canvas);
    }
    return this.#sprites.get(name);
  }

  icon(polymer, hollow = false) {
    const sprite = this.sprite(polymer, ICON_RADIUS, hollow, 3);
    if (!this.#icons.has(sprite)) this.#icons.set(sprite, sprite.toDataURL());
    return el("img", { className: "symbol", alt: "", src: this.#icons.get(sprite) });
  }
}

export function badge(alert) {
  if (alert.rejected) return el("span", { className: "badge rejected" }, alert.verdict);
  if (alert.collected) return el("span", { className: "badge collected" }, "collected");
  return el("span", { className: "badge" }, alert.verdict);
}
