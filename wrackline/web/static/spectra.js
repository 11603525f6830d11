// What the pages' plots of spectra share.

export const TICKS_NM = [1000, 1200, 1400, 1600];
const MAX_STEP_NM = 20; // the line breaks where water vapour leaves no bands

export const tickText = (nm) => (nm === TICKS_NM.at(-1) ? `${nm} nm` : nm);

export function svg(tag, attributes, text = "") {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.textContent = text;
  return element;
}

/** `x` places a wavelength between `left` and `right`; `curve` is the path of a spectrum whose values `y` places. */
export function wavelengthAxis(wavelengthsNm, left, right) {
  const x = (nm) => left + ((nm - wavelengthsNm[0]) / (wavelengthsNm.at(-1) - wavelengthsNm[0])) * (right - left);
  const curve = (spectrum, y) =>
    spectrum
      .map((value, band) => {
        const joined = Number.isFinite(spectrum[band - 1]) && wavelengthsNm[band] - wavelengthsNm[band - 1] <= MAX_STEP_NM;
        return Number.isFinite(value) ? `${joined ? "L" : "M"}${x(wavelengthsNm[band])} ${y(value)}` : "";
      })
      .join("");
  return { x, curve };
}
