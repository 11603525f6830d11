import { L } from "/shared/leaflet.js";

const MAX_ZOOM = 7; // a pixel is then 128 wide
const MARGIN_PX = 24;

/** The cube as a map whose east is the sample and whose south is the line. */
export class Viewer {
  constructor(container, cube) {
    this.cube = cube;
    this.bounds = L.latLngBounds([0, 0], [-cube.lines * cube.stretch, cube.samples]);
    const longest = Math.max(cube.lines * cube.stretch, cube.samples);
    const minZoom = Math.min(0, Math.floor(Math.log2(400 / longest)));
    this.map = L.map(container, {
      crs: L.CRS.Simple,
      minZoom,
      maxZoom: MAX_ZOOM,
      zoomSnap: 0,
      wheelPxPerZoomLevel: 30,
      doubleClickZoom: false,
      fadeAnimation: false,
      attributionControl: false,
    });
    this.#showStart();
    this.scene = this.#tiles(Object.keys(cube.views)[0], minZoom);
    this.labels = this.#tiles("labels", minZoom);
    this.edits = 0;
  }

  /** [sample, line], where pixel 0 spans 0 to 1. */
  place(latlng) {
    return [latlng.lng, -latlng.lat / this.cube.stretch];
  }

  /** The pixel at this point, or null outside the cube. */
  pixel(latlng) {
    const [sample, line] = this.place(latlng).map(Math.floor);
    return sample >= 0 && sample < this.cube.samples && line >= 0 && line < this.cube.lines ? { line, sample } : null;
  }

  get line() {
    return Math.min(Math.max(Math.floor(this.place(this.map.getCenter())[1]), 0), this.cube.lines - 1);
  }

  set line(line) {
    this.map.panTo([-(line + 0.5) * this.cube.stretch, this.map.getCenter().lng], { animate: false });
  }

  turnPage(direction) {
    this.map.panBy([0, direction * 0.9 * this.map.getSize().y], { animate: false });
  }

  showView(view) {
    this.scene.options.view = view;
    this.scene.redraw();
  }

  /** Each tile keeps its old picture until the new one has come, so nothing flickers. */
  refreshLabels() {
    this.labels.options.edit = ++this.edits;
    for (const tile of this.labels.getContainer().querySelectorAll("img")) {
      tile.src = tile.src.replace(/\d+$/, this.edits);
    }
  }

  /** The whole width, from the first line. */
  #showStart() {
    const room = this.map.getSize().subtract([2 * MARGIN_PX, 2 * MARGIN_PX]);
    const { samples, lines, stretch } = this.cube;
    const height = Math.min(lines * stretch, samples);
    const scale = Math.min(room.x / samples, room.y / height, 2 ** MAX_ZOOM);
    const shown = Math.min(lines * stretch, room.y / scale);
    this.map.setView([-shown / 2, samples / 2], Math.log2(scale));
  }

  #tiles(view, minZoom) {
    const { tile, stretch } = this.cube;
    return L.tileLayer("/api/tiles/{view}/{level}/{x}/{y}?{edit}", {
      view,
      edit: 0,
      level: ({ z }) => -z,
      tileSize: L.point(tile.samples, tile.lines * stretch),
      bounds: this.bounds,
      minZoom,
      maxZoom: MAX_ZOOM,
      maxNativeZoom: 0,
      updateWhenZooming: false,
    }).addTo(this.map);
  }
}
