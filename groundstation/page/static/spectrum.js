// An item's spectrum against its polymer's typical one.
import { TICKS_NM, svg, tickText, wavelengthAxis } from "/shared/spectra.js";

const [LEFT, RIGHT, TOP, BOTTOM] = [6, 334, 5, 114]; // within the SVG's view box

export function drawSpectrum(target, wavelengths, item, typical) {
  const values = [...item, ...typical].filter(Number.isFinite);
  const [low, high] = [Math.min(...values, 0.9), Math.max(...values, 1)];
  const { x, curve } = wavelengthAxis(wavelengths, LEFT, RIGHT);
  const y = (value) => BOTTOM - 3 - ((value - low) / (high - low)) * (BOTTOM - TOP - 3);
  target.replaceChildren(
    svg("path", { class: "axis", d: `M${LEFT} ${BOTTOM}H${RIGHT}${TICKS_NM.map((nm) => `M${x(nm)} ${TOP}V${BOTTOM}`).join("")}` }),
    ...TICKS_NM.map((nm) => svg("text", { x: x(nm), y: BOTTOM + 13 }, tickText(nm))),
    svg("path", { class: "typical", d: curve(typical, y) }),
    svg("path", { class: "item", d: curve(item, y) }),
    item.length || !typical.length ? "" : svg("text", { x: (LEFT + RIGHT) / 2, y: BOTTOM - 8 }, "The item's spectrum has not arrived."),
  );
}
