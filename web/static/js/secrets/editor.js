// Adds, removes and fills the editor's rows without a round trip.
import { find, on } from "../dom.js";
import { randomPassword, randomText } from "../random.js";
import { fetchValue } from "./value.js";

const alphanumeric = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789";

/** @type {Record<string, () => string>} */
const recipes = {
  password: randomPassword,
  alphanumeric: () => randomText(alphanumeric, 32),
  symbols: () => randomText(`${alphanumeric}!#%*+-.:=?@^_~`, 32),
  hex: () => randomText("0123456789abcdef", 64),
  base64: () => btoa(String.fromCharCode(...crypto.getRandomValues(new Uint8Array(32)))),
};

/**
 * @param {Element} row
 * @param {{kind: string, value: string}} field
 */
function fill(row, { kind, value }) {
  find("select", HTMLSelectElement, row).value = kind;
  Object.assign(find("textarea", HTMLTextAreaElement, row), { value, placeholder: "" }).focus();
}

on("click", "#add-row", (_, event) => {
  event.preventDefault();
  const row = document.importNode(find("#blank-row", HTMLTemplateElement).content, true);
  const key = find("[name=key]", HTMLInputElement, row);
  find("#rows", HTMLElement).append(row);
  key.focus();
});

on("click", "[data-row]", async (button) => {
  const row = button.closest(".edit-row");
  if (!row) return;
  if (button.dataset.row === "generate") {
    fill(row, { kind: "text", value: recipes[find("#recipe", HTMLSelectElement).value]() });
  } else if (button.dataset.row === "load") {
    const url = find("#editor", HTMLElement).dataset.reveal ?? "";
    const stored = await fetchValue(url, find("[name=origin]", HTMLInputElement, row).value, "reveal");
    if (stored) fill(row, stored.field);
  } else {
    row.remove();
    find("#add-row", HTMLElement).focus();
  }
});

// Typing over a stored value replaces it, and choosing "Unchanged" takes that back.
on("input", ".edit-row", (row, event) => {
  const kind = find("select", HTMLSelectElement, row);
  const value = find("textarea", HTMLTextAreaElement, row);
  if (event.target === value && kind.value === "stored") kind.value = "text";
  if (kind.value === "stored") value.value = "";
  value.placeholder = kind.value === "stored" ? "••••••••" : "";
});

const path = document.querySelector("input[data-caret-end]");
if (path instanceof HTMLInputElement) {
  path.focus();
  path.setSelectionRange(path.value.length, path.value.length);
}
