// Replacing a view without losing what the user has typed, the focus, or the sight of what has changed.

let shown = {};

export function swapView(main, view, place) {
  const focused = main.contains(document.activeElement) && document.activeElement;
  const typed = [...main.querySelectorAll("input[id]")].filter((input) => input.value !== input.defaultValue);
  const caret = focused && [focused.selectionStart, focused.selectionEnd];
  main.replaceChildren(view);
  if (place.view !== shown.view || place.node !== shown.node) scrollTo(0, 0);
  if (focused) moveFocus(main, focused);
  main.querySelector("[autofocus]")?.focus();
  for (const input of typed.filter(({ dataset }) => !dataset.used)) retype(input, caret);

  // On a narrow screen the pair lies below the list, where a choice would go unseen.
  const pair = document.getElementById("pair");
  const chosen = place.other && (place.other !== shown.other || place.node !== shown.node);
  if (chosen && pair?.offsetTop > pair?.previousSibling.offsetTop) pair.scrollIntoView();
  shown = place;
}

// To what the element names in `data-then`; failing that to its successor, and failing that to the heading.
function moveFocus(main, { id, dataset }) {
  const named = dataset.then && main.querySelector(dataset.then);
  const next = named || document.getElementById(id) || main.querySelector("h1, h2") || main;
  if (next.tabIndex < 0) next.tabIndex = -1;
  next.focus({ preventScroll: !named });
}

function retype({ id, value }, caret) {
  const input = document.getElementById(id);
  if (!input) return;
  input.value = value;
  if (input !== document.activeElement) return;
  input.setSelectionRange(...caret);
  input.dispatchEvent(new Event("input"));
}
