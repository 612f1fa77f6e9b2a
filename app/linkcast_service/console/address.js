// What is shown is named by the address's fragment, so that each view can be linked to, and Back works.

export function readAddress() {
  const [, view, query] = location.hash.match(/^#?\/?([^?]*)(.*)/);
  const fields = new URLSearchParams(query);
  return { ...Object.fromEntries(fields), recent: fields.getAll("recent"), view: view || "explore" };
}

// A list's name is repeated for each of its values, and a field with no value is left out.
export const toQuery = (fields) =>
  new URLSearchParams(
    Object.entries(fields).flatMap(([name, values]) => [values].flat().filter(Boolean).map((value) => [name, value])),
  );

// The present address with these changes. Null removes a field.
export function address(changes) {
  const { view, ...fields } = { ...readAddress(), ...changes };
  return `#/${view}?${toQuery(fields)}`;
}

// A filter that suits one list may empty another, so none is carried over.
export const listFields = (list) => ({ list, other: null, page: null, category: null, order: null });

export const nodeFields = ({ id, side }) => ({
  ...listFields(null),
  view: "explore",
  node: id,
  side: side === "target" ? side : null,
  recent: null,
});

export function go(changes) {
  location.hash = address(changes);
}

// Make the address say what is shown already, with no new entry in the history.
export function settle(changes) {
  history.replaceState(null, "", address(changes));
}

export function refresh() {
  dispatchEvent(new Event("refresh"));
}
