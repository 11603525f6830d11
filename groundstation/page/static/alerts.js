// The page's copy of the store, and the filter over it. Nothing here touches the document.

const MAX_LATITUDE = 85;

/** Web Mercator, as a share of the world's width: times 256 * 2 ** zoom gives Leaflet's pixels. */
export function project(lat, lon) {
  const radians = (Math.max(-MAX_LATITUDE, Math.min(lat, MAX_LATITUDE)) * Math.PI) / 180;
  const perMetre = 1 / (40075017 * Math.cos(radians));
  return { x: lon / 360 + 0.5, y: 0.5 - Math.atanh(Math.sin(radians)) / (2 * Math.PI), perMetre };
}

const STATUS_TESTS = {
  kept: (alert) => !alert.rejected,
  unreviewed: (alert) => !alert.verdict,
  confirmed: (alert) => alert.verdict === "confirmed",
  uncollected: (alert) => !alert.rejected && !alert.collected,
  collected: (alert) => alert.collected,
  rejected: (alert) => alert.rejected,
  all: () => true,
};

export const newestFirst = (one, other) => other.time - one.time || other.key - one.key;
export const kindName = (alert) => (alert.colour ? `${alert.colour} ${alert.polymer}` : alert.polymer);

function parseAlert(columns, row) {
  const lat = columns.lat_deg[row];
  const lon = columns.lon_deg[row];
  const verdict = columns.verdict[row];
  const { x, y } = lat === null ? { x: NaN, y: NaN } : project(lat, lon);
  return {
    key: columns.key[row],
    result: columns.result[row],
    id: columns.id[row],
    change: columns.change[row],
    merged: columns.merged_into[row] !== null,
    time: columns.unix_s[row],
    detected: columns.polymer[row],
    checked: columns.checked_polymer[row],
    polymer: columns.checked_polymer[row] ?? columns.polymer[row],
    colour: columns.colour[row],
    confidence: columns.confidence[row],
    errorM: columns.error_m[row],
    lengthM: columns.length_m[row],
    collected: columns.collected[row] === 1,
    note: columns.note[row],
    rejected: verdict !== null && verdict !== "confirmed",
    verdict, lat, lon, x, y,
  };
}

function parsePoint(time, lat, lon, yaw, swathM) {
  const { x, y, perMetre } = project(lat, lon);
  const half = (swathM / 2) * perMetre;
  const radians = (yaw * Math.PI) / 180;
  return { time, lat, lon, yaw, x, y, half, acrossX: half * Math.cos(radians), acrossY: half * Math.sin(radians) };
}

export class Alerts {
  byKey = new Map();
  tracks = new Map();
  flights = [];
  shown = [];
  filter = { status: "kept", polymer: "", colour: "", confidence: 0, flights: null };
  #sorted = [];

  /** Take one answer of the feed. Returns what is new, and the alerts and track points whose places need painting. */
  update(feed) {
    if (feed.complete) {
      this.byKey.clear();
      this.tracks.clear();
      this.#sorted = [];
    }
    this.flights = feed.flights;
    const arrived = [];
    const touched = [];
    for (let row = 0; row < feed.alerts.key.length; row++) {
      const alert = parseAlert(feed.alerts, row);
      const known = this.byKey.get(alert.key);
      if (known) touched.push({ ...known });
      else arrived.push(alert);
      this.byKey.set(alert.key, known ? Object.assign(known, alert) : alert);
      touched.push(alert);
    }
    if (feed.complete || touched.length) {
      this.#sorted = arrived.concat(this.#sorted).sort(newestFirst);
      this.applyFilter();
    }
    return { arrived, touched, moved: this.#addPoints(feed.track) };
  }

  applyFilter() {
    const { status, polymer, colour, confidence } = this.filter;
    const hasStatus = STATUS_TESTS[status];
    const results = new Set(this.shownFlights().map((flight) => flight.result.key));
    this.shown = this.#sorted.filter(
      (alert) =>
        !alert.merged &&
        hasStatus(alert) &&
        (!polymer || alert.polymer === polymer) &&
        (!colour || alert.colour === colour) &&
        (alert.confidence >= confidence || alert.verdict === "confirmed") &&
        results.has(alert.result),
    );
  }

  get total() {
    return this.#sorted.reduce((count, alert) => count + !alert.merged, 0);
  }

  shownFlights() {
    return this.filter.flights ? this.flights.filter(this.filter.flights) : this.flights;
  }

  shownTracks() {
    return this.shownFlights().map((flight) => this.tracks.get(flight.id) ?? []);
  }

  flightOf(alert) {
    return this.flights.find((flight) => flight.result.key === alert.result);
  }

  #addPoints({ flight: flights, time_s, lat_deg, lon_deg, yaw_deg, swath_m }) {
    const points = flights.map((flight, row) => {
      if (!this.tracks.has(flight)) this.tracks.set(flight, []);
      const point = parsePoint(time_s[row], lat_deg[row], lon_deg[row], yaw_deg[row], swath_m[row]);
      this.tracks.get(flight).push(point);
      return point;
    });
    for (const flight of new Set(flights)) this.tracks.get(flight).sort((one, other) => one.time - other.time);
    return points;
  }
}
