import { find } from "./dom.js";
import { Listbox } from "./listbox.js";

const dialog = find("#palette", HTMLDialogElement);
const field = find("input", HTMLInputElement, dialog);
const list = new Listbox(field, find("#palette-options", HTMLElement));

function filter() {
  const none = list.filter(field.value) === 0;
  list.list.hidden = none;
  field.ariaExpanded = String(!none);
  find(".palette-empty", HTMLElement, dialog).hidden = !none;
}

field.addEventListener("input", filter);
field.addEventListener("focus", filter);
field.addEventListener("keydown", (event) => list.steer(event));
dialog.addEventListener("close", () => (field.value = ""));

document.addEventListener("keydown", (event) => {
  if (event.key !== "k" || !(event.ctrlKey || event.metaKey)) return;
  event.preventDefault();
  if (dialog.open) dialog.close();
  else dialog.showModal();
});

if (/Mac|iPhone|iPad/.test(navigator.userAgent)) find(".palette-button kbd", HTMLElement).textContent = "⌘ K";
