// Checks a whole export, and shows the report.
import { find } from "../dom.js";
import { messageOf } from "../http.js";
import { format } from "./csv.js";
import { element, times } from "./elements.js";
import { readExport } from "./entries.js";
import { survey } from "./survey.js";

/** @typedef {import("./survey.js").Finding} Finding */

const pageSize = 200;

/** @param {string} id */
const part = (id) => find(`#${id}`, HTMLElement);
const picker = find("#file", HTMLInputElement);
const filter = find("#report input[type=search]", HTMLInputElement);
const bar = find("#running progress", HTMLProgressElement);

let run = new AbortController();
/** @type {Finding[]} */
let findings = [];
let counted = false;
let limit = pageSize;

/** @param {File} file */
async function check(file) {
  run = new AbortController();
  part("report").hidden = part("problem").hidden = picker.disabled = true;
  try {
    const read = await readExport(file);
    part("running").hidden = false;
    const result = await survey(read, run.signal, (done, total) => {
      [bar.max, bar.value] = [total, done];
      part("position").textContent = `${done.toLocaleString("en")} of ${total.toLocaleString("en")}`;
    });
    findings = result.findings;
    showSummary(read.mode, result.reason);
  } catch (error) {
    part("problem").textContent = messageOf(error);
    part("problem").hidden = false;
  }
  part("running").hidden = true;
  picker.disabled = false;
  picker.value = "";
}

/**
 * @param {string} mode
 * @param {string} reason why some entries were not checked
 */
function showSummary(mode, reason) {
  const unchecked = findings.filter((finding) => !finding.checked);
  const groups = [findings, findings.filter((finding) => finding.seen > 0), findings.filter((finding) => finding.group > 0), unchecked];
  document.querySelectorAll(".stat strong").forEach((figure, i) => (figure.textContent = groups[i].length.toLocaleString("en")));
  part("incomplete").hidden = unchecked.length === 0;
  part("reason").textContent = reason;
  for (const note of document.querySelectorAll("[data-corpus]")) note.toggleAttribute("hidden", note.getAttribute("data-corpus") !== mode);
  counted = find(`[data-corpus=${mode}]`, HTMLElement).hasAttribute("data-counted");
  [filter.value, limit] = ["", pageSize];
  showRows();
  part("report").hidden = false;
}

function showRows() {
  const wanted = filter.value.toLowerCase();
  const matching = findings.filter(({ name, site, user }) => `${name} ${site} ${user}`.toLowerCase().includes(wanted));
  part("results").replaceChildren(...matching.slice(0, limit).map((finding) => element("tr", "",
    element("td", "wrap", element("bdi", "", finding.name || finding.site || "—")),
    element("td", "wrap", element("bdi", "", finding.user)),
    element("td", "muted", String(finding.line)),
    element("td", "nowrap", ...badges(finding)))));
  part("shown").textContent = `Showing ${Math.min(limit, matching.length).toLocaleString("en")} of ${matching.length.toLocaleString("en")}`;
  part("more").hidden = matching.length <= limit;
}

/** @param {Finding} finding */
function badges({ seen, checked, group, sharedBy }) {
  const shown = [];
  if (seen > 0) shown.push(element("span", "badge bad", counted ? `Leaked, seen ${times(seen)}` : "Leaked"));
  else shown.push(checked ? element("span", "badge neutral", "Not found") : element("span", "badge warn", "Not checked"));
  if (group > 0) shown.push(element("span", "badge warn", `Reused by ${sharedBy} (group ${group})`));
  return shown;
}

function download() {
  const rows = findings.map(({ line, name, site, user, seen, checked, group }) => [
    line, name, site, user, seen > 0 ? "leaked" : checked ? "not found" : "not checked", counted && seen > 0 ? seen : "", group || "",
  ]);
  const link = document.createElement("a");
  link.href = URL.createObjectURL(new Blob([format([["Line", "Name", "Site", "User", "Result", "Times seen", "Reuse group"], ...rows])], { type: "text/csv" }));
  link.download = "password-report.csv";
  link.click();
  URL.revokeObjectURL(link.href);
}

picker.disabled = false;
picker.addEventListener("change", () => picker.files?.[0] && check(picker.files[0]));
filter.addEventListener("input", showRows);
part("cancel").addEventListener("click", () => run.abort());
part("download").addEventListener("click", download);
part("more").addEventListener("click", () => {
  limit += pageSize;
  showRows();
});
