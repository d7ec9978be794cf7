import { on } from "../dom.js";

on("click", "[data-print]", () => window.print());
