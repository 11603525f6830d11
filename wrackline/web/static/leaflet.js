import { leaflet } from "/leaflet/index.js";

// Plugins look for Leaflet in this global.
export const L = (window.L = leaflet);

export function loadDraw() {
  return new Promise((onload, onerror) => {
    const source = { src: "/leaflet/leaflet-draw/leaflet.draw.js", onload, onerror };
    document.head.append(Object.assign(document.createElement("script"), source));
  });
}
