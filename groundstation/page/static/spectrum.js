// An item's spectrum against its polymer's typical one.

const [LEFT, RIGHT, TOP, BOTTOM] = [6, 334, 5, 114]; // within the SVG's view box
const TICKS_NM = [1000, 1200, 1400, 1600];
const MAX_STEP_NM = 20; // the line breaks where water vapour leaves no bands

function svg(tag, attributes, text = "") {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.textContent = text;
  return element;
}

export function drawSpectrum(target, wavelengths, item, typical) {
  const values = [...item, ...typical].filter(Number.isFinite);
  const [low, high] = [Math.min(...values, 0.9), Math.max(...values, 1)];
  const x = (nm) => LEFT + ((nm - wavelengths[0]) / (wavelengths.at(-1) - wavelengths[0])) * (RIGHT - LEFT);
  const y = (value) => BOTTOM - 3 - ((value - low) / (high - low)) * (BOTTOM - TOP - 3);
  const curve = (spectrum) =>
    spectrum
      .map((value, band) => {
        const joined = Number.isFinite(spectrum[band - 1]) && wavelengths[band] - wavelengths[band - 1] <= MAX_STEP_NM;
        return Number.isFinite(value) ? `${joined ? "L" : "M"}${x(wavelengths[band])} ${y(value)}` : "";
      })
      .join("");
  target.replaceChildren(
    svg("path", { class: "axis", d: `M${LEFT} ${BOTTOM}H${RIGHT}${TICKS_NM.map((nm) => `M${x(nm)} ${TOP}V${BOTTOM}`).join("")}` }),
    ...TICKS_NM.map((nm) => svg("text", { x: x(nm), y: BOTTOM + 13 }, nm === TICKS_NM.at(-1) ? `${nm} nm` : nm)),
    svg("path", { class: "typical", d: curve(typical) }),
    svg("path", { class: "item", d: curve(item) }),
    item.length || !typical.length ? "" : svg("text", { x: (LEFT + RIGHT) / 2, y: BOTTOM - 8 }, "The item's spectrum has not arrived."),
  );
}
