import { $, api, el } from "/shared/dom.js";
import { L, loadDraw } from "/shared/leaflet.js";
import { SpectrumPlot } from "./spectrum.js";
import { Viewer } from "./viewer.js";

const ERASER = { code: 0, name: "erase", colour: "linear-gradient(135deg, #fff 45%, #b3161b 45% 55%, #fff 55%)" };
const COMPACT = new Intl.NumberFormat("en", { notation: "compact" });
const VIEW_NAMES = { plastics: "Plastics", varied: "Varied" };

const [cube] = await Promise.all([api("/api/cube"), loadDraw()]);
const classes = [...cube.classes, ERASER];
const viewer = new Viewer($("map"), cube);
const plot = new SpectrumPlot($("spectrum"), cube.wavelengths_nm);
const shapeOptions = { color: "#fff", weight: 2, opacity: 1 };
const drawers = {
  polygon: new L.Draw.Polygon(viewer.map, { shapeOptions, icon: L.divIcon({ iconSize: [10, 10] }) }),
  rectangle: new L.Draw.Rectangle(viewer.map, { shapeOptions, showArea: false }),
};
const chosen = { code: classes[0].code, tool: "grow" };

function showProblem(text) {
  $("problem").textContent = text;
  $("problem").hidden = !text;
  viewer.map.invalidateSize({ pan: false });
}

function showState(state) {
  for (const [code, count] of Object.entries(state.counts)) $(`count-${code}`).value = count ? COMPACT.format(count) : "";
  $("undo").disabled = !state.undo;
  $("redo").disabled = !state.redo;
  if (document.activeElement !== $("site")) $("site").value = state.site;
}

let edits = Promise.resolve();
let waiting = 0;

/** Edits reach the server one by one, in the order made. */
function edit(change) {
  waiting++;
  document.body.classList.add("busy");
  $("status").textContent = change.tool === "model" ? "Running the model…" : "Saving…";
  edits = edits.then(async () => {
    let status = `Saved to ${cube.file}`;
    try {
      showState(await api("/api/edit", change));
      showProblem("");
      viewer.refreshLabels();
    } catch (error) {
      status = "Not saved";
      showProblem(error instanceof TypeError ? "wrackline label has stopped; start it again to carry on." : error.message);
    }
    if (--waiting) return;
    document.body.classList.remove("busy");
    $("status").textContent = status;
  });
}

function press(group, value) {
  for (const button of $(group).children) button.setAttribute("aria-pressed", button.value === String(value));
}

function chooseClass(code) {
  chosen.code = code;
  press("classes", code);
}

function chooseTool(tool) {
  chosen.tool = tool;
  press("tools", tool);
  $("hint").textContent = $("tools").querySelector('[aria-pressed="true"]').dataset.hint;
  $("tolerance").hidden = tool !== "grow";
  for (const drawer of Object.values(drawers)) drawer.disable();
  drawers[tool]?.enable();
}

let pointed = null;
let asking = false;

/** One request at a time, always for the newest pixel. */
async function showSpectrum(pixel) {
  pointed = pixel;
  if (asking) return;
  asking = true;
  while (pointed) {
    const { line, sample } = pointed;
    pointed = null;
    const found = await api(`/api/spectrum/${line}/${sample}`).catch(() => null);
    if (!found) break;
    plot.show($("relative").checked ? found.values.map((value, band) => value / cube.typical[band]) : found.values);
    const label = cube.classes.find(({ code }) => code === found.code)?.name ?? "unlabelled";
    $("pixel").textContent = `Line ${line}, sample ${sample}: ${label}.${found.usable ? "" : " Too dark, blank or saturated to use."}`;
  }
  asking = false;
}

function showLine() {
  $("line").value = viewer.line;
  $("line-text").value = `Line ${viewer.line.toLocaleString("en")} of ${cube.lines.toLocaleString("en")}`;
}

function onKey(event) {
  if (event.target === $("site") || event.altKey) return;
  const key = event.key.toLowerCase();
  const tool = [...$("tools").children].find((button) => button.dataset.key === key);
  if (event.ctrlKey || event.metaKey) {
    if (key !== "z" && key !== "y") return;
    edit({ tool: key === "z" && !event.shiftKey ? "undo" : "redo" });
  } else if (/^\d$/.test(key)) chooseClass(Number(key));
  else if (tool) chooseTool(tool.value);
  else if (key === "h") viewer.labels.setOpacity(0);
  else if (key === "pagedown" || key === "pageup") viewer.turnPage(key === "pagedown" ? 1 : -1);
  else return;
  event.preventDefault();
}

document.title = `${cube.name} – wrackline label`;
$("name").textContent = `${cube.name}, ${cube.lines.toLocaleString("en")} lines of ${cube.samples} samples`;
$("status").textContent = `Saves to ${cube.file}`;
$("model-note").textContent = `Labels what is still unlabelled as ${cube.model} sees it. Then correct it: what the model misses becomes background.`;
$("line").max = cube.lines - 1;
for (const { code, name, colour } of classes) {
  const swatch = el("i");
  swatch.style.background = colour;
  const parts = [swatch, name, el("output", { id: `count-${code}`, title: "Pixels" }), el("kbd", {}, String(code))];
  $("classes").append(el("button", { value: code, onclick: () => chooseClass(code) }, ...parts));
}
for (const [view, bands] of Object.entries(cube.views)) {
  $("view").append(el("option", { value: view }, `${VIEW_NAMES[view]}: ${bands.join(", ")} nm`));
}
for (const button of $("tools").children) button.onclick = () => chooseTool(button.value);
for (const tool of ["undo", "redo", "model"]) $(tool).onclick = () => edit({ tool });
$("site").onchange = () => edit({ tool: "site", site: $("site").value });
$("relative").onchange = () => plot.forget();
$("view").onchange = () => viewer.showView($("view").value);
$("line").oninput = () => (viewer.line = $("line").valueAsNumber);
$("angle").oninput = () => ($("angle-text").value = `${$("angle").value}°`);
$("opacity").oninput = () => viewer.labels.setOpacity($("opacity").value);
document.addEventListener("keydown", onKey);
document.addEventListener("keyup", $("opacity").oninput);
window.addEventListener("beforeunload", (event) => waiting && event.preventDefault());

viewer.map.on("move", showLine);
viewer.map.on("mousemove click", ({ latlng }) => showSpectrum(viewer.pixel(latlng)));
viewer.map.on("click", ({ latlng }) => {
  const pixel = viewer.pixel(latlng);
  if (!pixel || chosen.tool in drawers) return;
  plot.keep();
  edit({ ...chosen, ...pixel, angle_deg: $("angle").valueAsNumber });
});
viewer.map.on("draw:created", ({ layer }) => {
  edit({ tool: "polygon", code: chosen.code, corners: layer.getLatLngs()[0].map((corner) => viewer.place(corner)) });
});
// Leaflet.draw puts its tool down after each shape, and on Esc.
viewer.map.on("draw:drawstop", () => setTimeout(() => drawers[chosen.tool]?.enable()));

chooseClass(chosen.code);
chooseTool(chosen.tool);
showState(cube.state);
showProblem(cube.notes.join(" "));
showLine();
$("angle").oninput();
$("opacity").oninput();
