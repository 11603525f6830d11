// Alerts and tracks are painted on canvas tiles, so that panning moves pictures and not 50,000 elements.
import { el } from "/shared/dom.js";
import { L } from "/shared/leaflet.js";

const TILE = 256;
const MARGIN = 14; // pixels by which a symbol reaches into the next tile
const CELL = 8; // pixels; one symbol is drawn in each
const CROWD = 300; // more alerts than this get small symbols, until the map is zoomed in
const ROOMY_ZOOM = 21;
const MAX_TRACK_GAP_S = 3;
const MIN_SEGMENT = 14; // pixels: shorter pieces of a straight track are drawn as one
const MAX_BEND_DEG = 10;
const MAX_TOUCHED = 200; // with more changes than this, all tiles are painted

/** `find(view)` lists what lies on a tile, and `paint(pen, view, found)` draws it. */
const PaintedLayer = L.GridLayer.extend({
  initialize(find, paint, options) {
    L.setOptions(this, { maxZoom: 25, updateWhenZooming: false, updateWhenIdle: false, keepBuffer: 1, ...options });
    Object.assign(this, { find, paint });
    this.views = new Map();
    this.on("tileunload", ({ tile }) => this.views.delete(tile));
  },

  createTile({ x, y, z }) {
    const side = Math.ceil(TILE * devicePixelRatio);
    const tile = el("canvas", { width: side, height: side });
    const view = { scale: TILE * 2 ** z, left: x * TILE, top: y * TILE };
    view.holds = (place, reach) =>
      Math.abs(place.x * view.scale - view.left - TILE / 2) < TILE / 2 + reach &&
      Math.abs(place.y * view.scale - view.top - TILE / 2) < TILE / 2 + reach;
    this.views.set(tile, view);
    this.paintTile(tile, view);
    return tile;
  },

  paintTile(tile, view) {
    const found = this.find(view);
    // Most tiles are empty, and a canvas that was never drawn on costs nothing.
    if (!(view.used ||= found.length > 0)) return;
    const pen = tile.getContext("2d");
    pen.reset();
    pen.scale(tile.width / TILE, tile.width / TILE);
    this.paint(pen, view, found);
  },

  /** Paint again the tiles near these places, or all. */
  repaint(places) {
    for (const [tile, view] of this.views) {
      const near = (place) => view.holds(place, place.half === undefined ? MARGIN : TILE / 2 + 3 * place.half * view.scale);
      if (!places || places.length > MAX_TOUCHED || places.some(near)) this.paintTile(tile, view);
    }
  },
});

export function alertLayer(alerts, symbols) {
  // Of the symbols that would cover each other, only the newest is drawn.
  const find = (view) => {
    const taken = new Set();
    return alerts.shown.filter((alert) => {
      if (!view.holds(alert, MARGIN)) return false;
      const cell = Math.floor((alert.x * view.scale - view.left) / CELL) * TILE + Math.floor((alert.y * view.scale - view.top) / CELL);
      return !taken.has(cell) && taken.add(cell);
    });
  };
  const paint = (pen, { scale, left, top }, found) => {
    const radius = alerts.shown.length > CROWD && scale < TILE * 2 ** ROOMY_ZOOM ? 4 : 8;
    for (const alert of found.reverse()) {
      const sprite = symbols.sprite(alert.polymer, radius, alert.rejected || alert.collected);
      const [x, y] = [alert.x * scale - left - 1.5 * radius, alert.y * scale - top - 1.5 * radius];
      pen.drawImage(sprite, Math.round(x), Math.round(y), 3 * radius, 3 * radius);
    }
  };
  return new PaintedLayer(find, paint, { pane: "shadowPane" });
}

export const trackLayer = (alerts) =>
  new PaintedLayer((view) => alerts.shownTracks().flatMap((track) => segmentsOn(view, track)), paintTrack, { zIndex: 200 });

function segmentsOn(view, track) {
  const isJoined = (from, to) => to.time - from.time <= MAX_TRACK_GAP_S;
  const segments = [];
  let from = track[0];
  for (let index = 1; index < track.length; index++) {
    const to = track[index];
    const next = track[index + 1];
    const length = Math.abs(to.x - from.x) + Math.abs(to.y - from.y);
    if (isJoined(track[index - 1], to)) {
      const goesOn = next && isJoined(to, next) && Math.abs(next.yaw - from.yaw) < MAX_BEND_DEG && !next.half === !from.half;
      if (goesOn && length * view.scale < MIN_SEGMENT) continue;
      if (view.holds(to, 2 + (to.half + length) * view.scale)) segments.push([from, to]);
    }
    from = to;
  }
  return segments;
}

function paintTrack(pen, { scale, left, top }, segments) {
  const place = (point, side = 0) => [(point.x + side * point.acrossX) * scale - left, (point.y + side * point.acrossY) * scale - top];

  // The swath is painted solid and then faded, so that neither seams nor overlaps show.
  Object.assign(pen, { fillStyle: "#005a9e", strokeStyle: "#005a9e", lineJoin: "bevel" });
  for (const [from, to] of segments.filter(([from, to]) => Math.min(from.half, to.half) * scale >= 1)) {
    pen.beginPath();
    for (const [point, side] of [[from, -1], [from, 1], [to, 1], [to, -1]]) pen.lineTo(...place(point, side));
    pen.closePath();
    pen.fill();
    pen.stroke();
  }
  Object.assign(pen, { globalCompositeOperation: "destination-in", fillStyle: "#0000002e" });
  pen.fillRect(0, 0, TILE, TILE);

  Object.assign(pen, { globalCompositeOperation: "source-over", strokeStyle: "#0b3a4db3", lineJoin: "round" });
  pen.beginPath();
  segments.forEach(([from, to], index) => {
    if (from !== segments[index - 1]?.[1]) pen.moveTo(...place(from));
    pen.lineTo(...place(to));
  });
  pen.stroke();
}
