const [LEFT, RIGHT, TOP, BOTTOM] = [8, 272, 8, 150];
const TICKS_NM = [1000, 1200, 1400, 1600];
const GAP_NM = 20; // the line breaks where water vapour's bands are left out

function svg(tag, attributes, text = "") {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.textContent = text;
  return element;
}

/** The spectrum under the cursor, over the one last clicked. Each is scaled to its own peak. */
export class SpectrumPlot {
  constructor(element, wavelengthsNm) {
    this.wavelengthsNm = wavelengthsNm;
    for (const nm of TICKS_NM) {
      const x = this.#x(nm);
      element.append(svg("path", { class: "grid", d: `M${x} ${TOP}V${BOTTOM}` }));
      element.append(svg("text", { x: Math.max(x, 18), y: BOTTOM + 14 }, nm === TICKS_NM.at(-1) ? `${nm} nm` : nm));
    }
    this.before = element.appendChild(svg("path", { class: "before" }));
    this.now = element.appendChild(svg("path", { class: "now" }));
  }

  show(values) {
    const peak = Math.max(...values);
    const points = values.map((value, band) => {
      const nm = this.wavelengthsNm[band];
      const joined = nm - this.wavelengthsNm[band - 1] <= GAP_NM;
      return `${joined ? "L" : "M"}${this.#x(nm)} ${BOTTOM - ((BOTTOM - TOP) * Math.max(value, 0)) / peak}`;
    });
    this.now.setAttribute("d", peak > 0 ? points.join("") : "");
  }

  keep() {
    this.before.setAttribute("d", this.now.getAttribute("d") ?? "");
  }

  forget() {
    for (const path of [this.before, this.now]) path.removeAttribute("d");
  }

  #x(nm) {
    const [first, last] = [this.wavelengthsNm[0], this.wavelengthsNm.at(-1)];
    return LEFT + ((RIGHT - LEFT) * (nm - first)) / (last - first);
  }
}
