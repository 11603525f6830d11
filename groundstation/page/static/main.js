import { $, api } from "/shared/dom.js";
import { Alerts, newestFirst } from "./alerts.js";
import { Detail } from "./detail.js";
import { setUpFlights, setUpResults } from "./dialogs.js";
import { setUpFilters } from "./filters.js";
import { Sounds, drawHealth } from "./health.js";
import { AlertList } from "./list.js";
import { SurveyMap } from "./map.js";
import { Reviewer } from "./reviewer.js";
import { Symbols } from "./symbols.js";

const LOST_AFTER_MS = 6000; // the station answers at least once a second
const GIVE_UP_MS = 30000;
const RETRY_MS = 1000;
const REST_MS = 40; // lets a burst of alerts come as one answer

const firstFeed = api("/api/feed");
const setup = await api("/api/setup");
const alerts = new Alerts();
const symbols = new Symbols(setup.polymers);
const sounds = new Sounds();
const map = new SurveyMap(alerts, symbols, setup, (alert) => select(alert ?? selected));
const list = new AlertList(alerts, symbols, (alert) => select(alert ?? selected));
const detail = new Detail(alerts, symbols, setup, new Reviewer((key) => select(alerts.byKey.get(key))));
const drawFlightTable = setUpFlights(alerts);
const drawFlightChoices = setUpFilters(alerts, setup, (flightsChanged) => {
  list.draw(true);
  map.repaint(null, flightsChanged ? null : []);
  if (flightsChanged) map.fit();
});
setUpResults(alerts, symbols, setup);

let selected = null;
let knownFlights = "";

function select(alert) {
  selected = alert ?? null;
  list.select(selected);
  map.mark(selected, true);
  detail.show(selected);
}

/** Go down (1) or up (-1) the list, also from an alert that a review has just taken off it. */
function step(direction) {
  const isBeyond = (alert) => !selected || newestFirst(alert, selected) * direction > 0;
  select((direction > 0 ? alerts.shown.find(isBeyond) : alerts.shown.findLast(isBeyond)) ?? selected);
}

document.addEventListener("keydown", (event) => {
  const key = event.key.toLowerCase();
  const direction = { arrowdown: 1, j: 1, arrowup: -1, k: -1 }[key];
  const hasModifier = event.ctrlKey || event.metaKey || event.altKey;
  if (event.target.closest("dialog, textarea") || (event.target.matches("select") && key.startsWith("arrow"))) return;
  const action = [...$("actions").children].find((button) => button.dataset.key === key);
  if (hasModifier ? key === "z" : key === "u") $("undo").click();
  else if (hasModifier) return;
  else if (direction) step(direction);
  else if (selected && key === "t") $("note").focus();
  else if (selected && action && !event.repeat) action.click();
  else return;
  event.preventDefault();
});

function show(feed) {
  const { arrived, touched, moved } = alerts.update(feed);
  const flights = JSON.stringify(feed.flights);
  const flightsChanged = flights !== knownFlights;
  if (flightsChanged) {
    knownFlights = flights;
    drawFlightChoices();
    drawFlightTable();
  }
  if (feed.complete || flightsChanged) map.repaint();
  else map.repaint(touched, moved);
  map.update(feed);
  if (feed.complete || flightsChanged || touched.length) {
    const current = alerts.byKey.get(selected?.key);
    list.selected = selected = current && !current.merged ? current : null;
    list.draw();
    map.mark(selected, false);
  }
  detail.show(selected);
  if (!feed.complete && arrived.some((alert) => !alert.merged)) sounds.chime();
  $("export-mosaic").parentElement.hidden = !feed.backgrounds.length;
  warn(drawHealth(feed), false);
}

function warn(trouble, offline) {
  [$("offline").hidden, $("drones").hidden] = [!offline, offline];
  document.title = trouble ? `${trouble} · wrackline` : "wrackline";
  if (trouble) sounds.alarm();
}

const rest = (ms) => new Promise((resolve) => setTimeout(resolve, ms));
let [next, position] = [firstFeed, ""];
for (;;) {
  const watchdog = setTimeout(() => warn("NO STATION", true), LOST_AFTER_MS);
  const feed = await next.catch(() => null);
  clearTimeout(watchdog);
  try {
    if (feed) show(feed);
    else warn("NO STATION", true);
  } catch (error) {
    reportError(error); // and go on: a page that froze would look healthy
  }
  if (feed) position = `?epoch=${feed.epoch}&since=${feed.change}`;
  // Browsers slow the timers of a hidden tab down to one a minute, which would delay its alarm.
  if (!feed || !document.hidden) await rest(feed ? REST_MS : RETRY_MS);
  next = api(`/api/feed${position}`, undefined, { signal: AbortSignal.timeout(GIVE_UP_MS) });
}
