export const $ = (id) => document.getElementById(id);

/** A new element. Children that are strings become text, never markup. */
export function el(tag, properties = {}, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children.filter((child) => child !== null && child !== undefined && child !== false));
  return element;
}

/** GET, or POST if there is a body. A refusal throws the server's own sentence. */
export async function request(path, body, options = {}) {
  const post = { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(body) };
  const response = await fetch(path, { ...(body === undefined ? {} : post), ...options });
  if (!response.ok) throw new Error(await response.text());
  return response;
}

export const api = async (path, body, options) => (await request(path, body, options)).json();
