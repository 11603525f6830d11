// Numbers as the operator reads them. What is unknown gives an empty string.

const TIME = new Intl.DateTimeFormat("en-GB", { timeStyle: "medium" });
const DATE_AND_TIME = new Intl.DateTimeFormat("en-GB", { dateStyle: "medium", timeStyle: "short" });
const known = (format) => (value) => (value === null || value === undefined ? "" : format(value));

export const clock = known((unixS) => TIME.format(unixS * 1000));
export const moment = known((unixS) => DATE_AND_TIME.format(unixS * 1000));
export const percent = known((share) => `${Math.round(share * 100)}%`);
export const length = known((metres) => (metres < 1 ? `${Math.round(metres * 100)} cm` : `${metres.toFixed(1)} m`));
export const area = known((m2) => (m2 < 0.5 ? `${Math.round(m2 * 1e4)} cm²` : `${m2.toFixed(1)} m²`));
