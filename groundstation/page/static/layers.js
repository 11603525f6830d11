// Alerts and tracks are painted on canvas tiles, so that panning moves pictures and not 50,000 elements.
import { el } from "/shared/dom.js";
import { L } from "/shared/leaflet.js";

const TILE = 256;
const MARGIN = 14; // pixels by which a symbol reaches into the next tile
const MAX_TRACK_GAP_S = 3;
const MIN_SEGMENT = 14; // pixels: shorter pieces of a straight track are drawn as one
const MAX_BEND_DEG = 10;
const MAX_TOUCHED = 200; // with more changes than this, all tiles are painted

/** `paint(pen, view)` draws in pixels; `view` turns Mercator shares into them. */
const PaintedLayer = L.GridLayer.extend({
  initialize(paint, options) {
    L.setOptions(this, { maxZoom: 25, updateWhenZooming: false, updateWhenIdle: false, keepBuffer: 1, ...options });
    this.paint = paint;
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
    const pen = tile.getContext("2d");
    pen.reset();
    pen.scale(tile.width / TILE, tile.width / TILE);
    this.paint(pen, view);
  },

  /** Paint again the tiles near these places, or all. */
  repaint(places) {
    for (const [tile, view] of this.views) {
      const near = (place) => view.holds(place, place.half === undefined ? MARGIN : TILE / 2 + place.half * view.scale);
      if (!places || places.length > MAX_TOUCHED || places.some(near)) this.paintTile(tile, view);
    }
  },
});

export function alertLayer(alerts, symbols) {
  return new PaintedLayer((pen, view) => {
    const { scale, left, top } = view;
    const near = alerts.shown.filter((alert) => view.holds(alert, MARGIN));

    // Of the symbols that would cover each other, only the newest is drawn.
    const radius = symbolRadius(alerts.shown.length, scale);
    const taken = new Set();
    const visible = near.filter((alert) => {
      const cell = Math.floor((alert.x * scale - left) / 8) * 1024 + Math.floor((alert.y * scale - top) / 8);
      return !taken.has(cell) && taken.add(cell);
    });
    for (const alert of visible.reverse()) {
      const sprite = symbols.sprite(alert.polymer, radius, alert.rejected || alert.collected);
      const [x, y] = [alert.x * scale - left - 1.5 * radius, alert.y * scale - top - 1.5 * radius];
      pen.drawImage(sprite, Math.round(x), Math.round(y), 3 * radius, 3 * radius);
    }
  }, { pane: "shadowPane" });
}

function symbolRadius(count, scale) {
  return count > 300 && scale < TILE * 2 ** 21 ? 4 : 8;
}

export function trackLayers(alerts) {
  const isJoined = (from, to) => to.time - from.time <= MAX_TRACK_GAP_S;
  const segments = (view, draw) => {
    for (const track of alerts.shownTracks()) {
      let from = track[0];
      for (let index = 1; index < track.length; index++) {
        const [before, to, next] = [track[index - 1], track[index], track[index + 1]];
        const length = Math.abs(to.x - from.x) + Math.abs(to.y - from.y);
        if (isJoined(before, to)) {
          const goesOn = next && isJoined(to, next) && Math.abs(next.yaw - from.yaw) < MAX_BEND_DEG && !next.half === !from.half;
          if (goesOn && length * view.scale < MIN_SEGMENT) continue;
          if (view.holds(to, 2 + (to.half + length) * view.scale)) draw(from, to);
        }
        from = to;
      }
    }
  };
  const place = ({ scale, left, top }, point, side = 0) => [
    (point.x + side * point.acrossX) * scale - left,
    (point.y + side * point.acrossY) * scale - top,
  ];

  // Opaque paint on a see-through layer, so that neither seams nor overlaps show.
  const swath = new PaintedLayer((pen, view) => {
    pen.fillStyle = pen.strokeStyle = "#005a9e";
    pen.lineJoin = "bevel";
    segments(view, (from, to) => {
      if (Math.min(from.half, to.half) * view.scale < 1) return;
      pen.beginPath();
      for (const [point, side] of [[from, -1], [from, 1], [to, 1], [to, -1]]) pen.lineTo(...place(view, point, side));
      pen.closePath();
      pen.fill();
      pen.stroke();
    });
  }, { zIndex: 200, opacity: 0.18 });

  const line = new PaintedLayer((pen, view) => {
    Object.assign(pen, { strokeStyle: "#0b3a4d", lineWidth: 1.5, lineJoin: "round" });
    let last = null;
    segments(view, (from, to) => {
      if (from !== last) pen.moveTo(...place(view, from));
      pen.lineTo(...place(view, (last = to)));
    });
    pen.stroke();
  }, { zIndex: 210, opacity: 0.7 });
  return [swath, line];
}
