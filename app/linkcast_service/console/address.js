// What is shown is named by the address's fragment, so that each view can be linked to, and Back works.

export function readAddress() {
  const [, path, query] = location.hash.match(/^([^?]*)(.*)/);
  return { ...Object.fromEntries(new URLSearchParams(query)), view: path === "#/models" ? "models" : "explore" };
}

// The present address with these changes. Null removes a field.
export function address(changes) {
  const { view, ...fields } = { ...readAddress(), ...changes };
  const query = new URLSearchParams(Object.entries(fields).filter(([, value]) => value));
  return `#/${view}?${query}`;
}

export const nodeFields = ({ id, side }) => ({
  node: id,
  side: side === "target" ? side : null,
  other: null,
  list: null,
  page: null,
});

export function go(changes) {
  location.hash = address(changes);
}

// Make the address say what is shown already, with no new entry in the history.
export function settle(changes) {
  history.replaceState(null, "", address(changes));
}

export function refresh() {
  dispatchEvent(new Event("hashchange"));
}
