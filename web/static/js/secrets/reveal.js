// Reveals and copies a value in place. Downloading is left to the form.
import { copy, find, on } from "../dom.js";
import { fetchValue } from "./value.js";

/**
 * @param {Element} row
 * @param {string | undefined} text nothing takes the value out of the page
 */
function show(row, text) {
  const value = find(".value", HTMLElement, row);
  value.textContent = text ?? "";
  value.toggleAttribute("data-masked", text === undefined);
  find("[aria-pressed]", HTMLElement, row).ariaPressed = String(text !== undefined);
}

on("submit", ".value-row", async (row, event) => {
  const button = event.submitter;
  if (!(row instanceof HTMLFormElement && button instanceof HTMLButtonElement) || button.value === "download") return;
  event.preventDefault();
  if (button.ariaPressed === "true") return show(row, undefined);
  const value = await fetchValue(row.action, find("[name=key]", HTMLInputElement, row).value, button.value);
  if (!value) return;
  if (button.value === "reveal") show(row, value.text);
  else await copy(value.text);
});

// The Back button must not bring a value back.
addEventListener("pagehide", () => document.querySelectorAll(".value-row").forEach((row) => show(row, undefined)));
