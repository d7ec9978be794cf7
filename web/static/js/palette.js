import { find } from "./dom.js";
import { messageOf, readHTML, request } from "./http.js";
import { Listbox } from "./listbox.js";

const dialog = find("#palette", HTMLDialogElement);
const field = find("input", HTMLInputElement, dialog);
const list = new Listbox(field, find("#palette-options", HTMLElement));
const finders = [...dialog.querySelectorAll("[data-finder]")];

/** @param {boolean} [steady] keep the selection, since the person did nothing */
function show(steady = false) {
  const selected = list.options().find((option) => option.ariaSelected === "true");
  const none = list.filter(field.value) === 0;
  if (steady && selected) list.select(selected);
  list.list.hidden = none;
  field.ariaExpanded = String(!none);
  const empty = find(".palette-empty", HTMLElement, dialog);
  empty.hidden = !none;
  empty.textContent = finders.some((finder) => finder.ariaBusy) ? "Searching…" : "Nothing matches.";
}

/**
 * Keeps one request in flight for each finder, so that a slow service neither
 * piles up work nor holds the others back.
 * @param {Element} finder
 */
async function ask(finder) {
  const text = field.value.trim();
  if (finder.ariaBusy || text.length < 2) return;
  finder.ariaBusy = "true";
  const found = await request(`${finder.getAttribute("data-finder")}?q=${encodeURIComponent(text)}`).then(readHTML).catch((error) => {
    const line = Object.assign(document.createElement("div"), { role: "option", ariaDisabled: "true", textContent: messageOf(error) });
    line.dataset.found = "";
    return line;
  });
  finder.ariaBusy = null;
  if (field.value.trim() === text) finder.replaceChildren(found);
  else void ask(finder);
  show(true);
}

function search() {
  for (const finder of finders) {
    finder.replaceChildren();
    void ask(finder);
  }
  show();
}

field.addEventListener("input", search);
field.addEventListener("focus", search);
field.addEventListener("keydown", (event) => list.steer(event));
dialog.addEventListener("close", () => (field.value = ""));

document.addEventListener("keydown", (event) => {
  if (event.key !== "k" || !(event.ctrlKey || event.metaKey)) return;
  event.preventDefault();
  if (dialog.open) dialog.close();
  else dialog.showModal();
});

if (/Mac|iPhone|iPad/.test(navigator.userAgent)) find(".palette-button kbd", HTMLElement).textContent = "⌘ K";
