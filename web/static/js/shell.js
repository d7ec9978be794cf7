// What every signed-in page gets.
import { isShortcut } from "./dom.js";
import "./live/live.js";
import "./palette.js";

document.addEventListener("keydown", (event) => {
  const search = document.querySelector("main input[type=search]");
  if (event.key !== "/" || !isShortcut(event) || !(search instanceof HTMLElement)) return;
  event.preventDefault();
  search.focus();
});
