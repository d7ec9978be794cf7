// What every page gets, signed in or not. All of it is optional: links and
// forms work without.
import "./forms.js";
import "./menus.js";
import "./time.js";
