import { $, el } from "/shared/dom.js";
import { L } from "/shared/leaflet.js";
import { project } from "./alerts.js";
import { alertLayer, trackLayer } from "./layers.js";

const MAX_ZOOM = 25;
const FIRST_ZOOM = 21; // about 5 cm a pixel
const TOUCH_PIXELS = 24;
const MAX_CIRCLES = 100; // with more alerts in view, their circles would hide the map
const CLEAR_OF_CONTROLS = { paddingTopLeft: [70, 70], paddingBottomRight: [70, 115] };
const OSM_CREDIT = '© <a href="https://www.openstreetmap.org/copyright">OpenStreetMap</a> contributors';

export class SurveyMap {
  #alerts;
  #layers;
  #aircraft = new Map();
  #backgrounds = [];
  #selection = L.layerGroup();
  #circles = L.layerGroup();
  #hasView = false;

  constructor(alerts, symbols, setup, onSelect) {
    this.#alerts = alerts;
    const map = (this.map = L.map("map", { maxZoom: MAX_ZOOM, keyboard: false, fadeAnimation: false }));
    map.attributionControl.setPrefix(false);
    if (setup.onlineTiles) {
      const options = { maxNativeZoom: 19, maxZoom: MAX_ZOOM, attribution: OSM_CREDIT, referrerPolicy: "origin" };
      L.tileLayer(setup.onlineTiles, options).addTo(map);
    }
    this.#layers = { alerts: alertLayer(alerts, symbols), tracks: trackLayer(alerts) };
    for (const layer of [this.#layers.alerts, this.#layers.tracks, this.#circles, this.#selection]) layer.addTo(map);
    L.control.scale({ imperial: false, maxWidth: 140 }).addTo(map);
    this.#addControl($("map-buttons"), "topright");
    this.#addControl(legend(symbols), "bottomright");

    map.on("click", ({ latlng }) => onSelect(this.#nearest(latlng)));
    map.on("moveend", () => this.#drawCircles());
    map.on("dragstart", () => (this.following = false));
    $("follow").onclick = () => (this.following = !this.following);
    $("fit").onclick = () => {
      this.following = false;
      this.fit();
    };
    new ResizeObserver(() => map.invalidateSize()).observe($("map"));
  }

  get following() {
    return $("follow").ariaPressed === "true";
  }

  set following(on) {
    $("follow").ariaPressed = on;
  }

  repaint(touched, moved) {
    this.#layers.alerts.repaint(touched);
    this.#layers.tracks.repaint(moved);
    if (touched?.length !== 0 && this.map.getZoom() !== undefined) this.#drawCircles();
  }

  update(feed) {
    feed.backgrounds.slice(this.#backgrounds.length).forEach((box) => this.#addBackground(box));
    const hasNews = feed.complete || feed.alerts.key.length || feed.track.flight.length;
    if (!this.#hasView && hasNews) this.fit(latestSurvey(this.#alerts.shownFlights()));
    this.#moveAircraft(feed.drones);
  }

  /** Show these flights; without any place to show, the backgrounds. */
  fit(flights = this.#alerts.shownFlights()) {
    const results = new Set(flights.map((flight) => flight.result.key));
    const places = this.#alerts.shown
      .filter((alert) => alert.lat !== null && results.has(alert.result))
      .concat(flights.flatMap((flight) => this.#alerts.tracks.get(flight.id) ?? []));
    const bounds = places.length ? boundsOf(places) : this.#backgrounds.at(-1);
    if (bounds) this.map.fitBounds(bounds, { ...CLEAR_OF_CONTROLS, maxZoom: FIRST_ZOOM, animate: false });
    else if (this.map.getZoom() === undefined) this.map.setView([20, 0], 2);
    this.#hasView ||= places.length > 0;
  }

  mark(alert, reveal) {
    this.#selection.clearLayers();
    if (!alert || alert.lat === null) return;
    const style = { interactive: false, pane: "markerPane", color: "#0d1b22", weight: 2 };
    L.circle(alert, { ...style, radius: alert.errorM ?? 0, fillOpacity: 0.08, dashArray: "6 4" }).addTo(this.#selection);
    L.circleMarker(alert, { ...style, radius: 15, weight: 7, color: "white", fill: false }).addTo(this.#selection);
    L.circleMarker(alert, { ...style, radius: 15, weight: 3, fill: false }).addTo(this.#selection);
    if (!reveal) return;
    this.following &&= this.map.getBounds().contains(alert);
    this.map.panInside(alert, CLEAR_OF_CONTROLS);
  }

  #drawCircles() {
    const view = this.map.getBounds();
    const [low, high] = [view.getNorthWest(), view.getSouthEast()].map(({ lat, lng }) => project(lat, lng));
    const inView = this.#alerts.shown.filter(({ x, y }) => x >= low.x && x <= high.x && y >= low.y && y <= high.y);
    const style = { interactive: false, color: "#3f515b", opacity: 0.35, weight: 1, fill: false };
    this.#circles.clearLayers();
    for (const alert of inView.length <= MAX_CIRCLES ? inView : []) {
      if (alert.errorM && !alert.rejected && !alert.collected) L.circle(alert, { ...style, radius: alert.errorM }).addTo(this.#circles);
    }
  }

  #nearest(latlng) {
    const { x, y } = project(latlng.lat, latlng.wrap().lng);
    let [best, least] = [null, TOUCH_PIXELS / (256 * 2 ** this.map.getZoom())];
    for (const alert of this.#alerts.shown) {
      const distance = Math.hypot(alert.x - x, alert.y - y);
      if (distance < least) [best, least] = [alert, distance];
    }
    return best;
  }

  #moveAircraft(drones) {
    const flying = new Map(drones.map((drone) => [drone.name, this.#alerts.tracks.get(drone.flight)?.at(-1)]));
    for (const [name, marker] of this.#aircraft) {
      if (!flying.get(name) && this.#aircraft.delete(name)) marker.remove();
    }
    const heard = [];
    for (const { name, silent } of drones.filter((drone) => flying.get(drone.name))) {
      const point = flying.get(name);
      if (!this.#aircraft.has(name)) {
        const html = el("span", {}, el("i"), el("b", {}, name));
        const icon = L.divIcon({ className: "aircraft", iconSize: [36, 36], html });
        this.#aircraft.set(name, L.marker(point, { icon, interactive: false, keyboard: false }).addTo(this.map));
      }
      const element = this.#aircraft.get(name).setLatLng(point).getElement();
      element.querySelector("i").style.rotate = `${point.yaw}deg`;
      element.classList.toggle("silent", silent);
      if (!silent) heard.push(point);
    }
    $("follow").hidden = !flying.size;
    if (this.following && heard.length) this.#keepInView(L.latLngBounds(heard));
  }

  #keepInView(bounds) {
    if (bounds.getNorthWest().equals(bounds.getSouthEast())) this.map.panInside(bounds.getCenter(), CLEAR_OF_CONTROLS);
    else if (!this.map.getBounds().pad(-0.05).contains(bounds)) this.map.fitBounds(bounds.pad(0.4), { maxZoom: FIRST_ZOOM });
  }

  #addBackground([west, south, east, north]) {
    const bounds = L.latLngBounds([south, west], [north, east]);
    const options = { bounds, maxZoom: MAX_ZOOM, zIndex: 2 + this.#backgrounds.length };
    L.tileLayer(`/api/tiles/${this.#backgrounds.length}/{z}/{x}/{y}`, options).addTo(this.map);
    this.#backgrounds.push(bounds);
  }

  #addControl(element, position) {
    L.DomEvent.disableClickPropagation(element);
    Object.assign(L.control({ position }), { onAdd: () => element }).addTo(this.map);
  }
}

function boundsOf(places) {
  const extreme = (pick) => ["lat", "lon"].map((axis) => places.reduce((best, place) => pick(best, place[axis]), places[0][axis]));
  return L.latLngBounds(extreme(Math.min), extreme(Math.max));
}

function latestSurvey(flights) {
  const last = flights.at(-1);
  return flights.filter((flight) => flight.site === last.site && flight.survey === last.survey);
}

function legend(symbols) {
  const polymers = Object.keys(symbols.colours).map((name) => el("span", {}, symbols.icon(name), name));
  const marks = Object.entries({ track: "track", swath: "swath", error: "position error" });
  const others = marks.map(([className, name]) => el("span", {}, el("i", { className }), name));
  return el("div", { id: "legend" }, ...polymers, ...others);
}
