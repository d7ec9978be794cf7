// Turns an export into entries that hold hashes. No password outlives this module.
import { decode, parse } from "./csv.js";
import { hashesOf } from "./range.js";

/** @typedef {{line: number, name: string, site: string, user: string, digests: string[]}} Entry */
/** @typedef {{mode: import("./hash.js").Mode, entries: Entry[]}} Export */

const maxBytes = 20 << 20;
const maxEntries = 100_000;

/** What the password managers call each column, the better name first. */
const headings = {
  password: ["password", "login_password"],
  name: ["name", "title", "account"],
  site: ["url", "login_uri", "web site", "website"],
  user: ["username", "login_username", "login name", "user name", "login", "email"],
};

/** HASH, HASH:COUNT, USER:HASH, or pwdump's USER:RID:LM:HASH:::. */
const hashLine = /^(?:([^:]*):(?:\d+:[^:]*:)?)??(?:\$NT\$)?([0-9a-f]{32})(?::\d+|:::.*)?$/i;

/**
 * Reads a file, or throws an error that says what is wrong with it.
 * @param {File} file
 * @returns {Promise<Export>}
 */
export async function readExport(file) {
  if (file.size > maxBytes) throw new Error(`This file is larger than the limit of ${maxBytes >> 20} MB.`);
  const text = decode(new Uint8Array(await file.arrayBuffer()));
  if (text.trim() === "") throw new Error("This file is empty.");
  if (text.includes("\0") || /^\s*(?:[{<]|\[\s*\{)/.test(text)) throw new Error("This is not a CSV file. Export again, and choose CSV as the format.");
  const lines = text.split(/\r\n?|\n/).map((line) => line.trim());
  const isHashes = hashLine.test(lines.find((line) => line !== "" && !isRemark(line)) ?? "");
  const entries = isHashes ? readHashes(lines) : readCSV(text, lines);
  if (entries.length === 0) throw new Error("This file has the right columns, but no passwords in them.");
  return { mode: isHashes ? "ntlm" : "sha1", entries };
}

/** @param {string} line */
function isRemark(line) {
  return line.startsWith("#") || line.startsWith("[*]");
}

/** @param {number} count */
function checkCount(count) {
  if (count > maxEntries) throw new Error(`This file has more than ${maxEntries.toLocaleString("en")} entries. Split it and check each part.`);
}

/**
 * @param {string[]} lines
 * @returns {Entry[]}
 */
function readHashes(lines) {
  const entries = lines.flatMap((line, i) => {
    if (line === "" || isRemark(line)) return [];
    const match = hashLine.exec(line);
    if (!match) throw new Error(`Line ${i + 1} is not an NTLM hash, which is 32 hex digits.`);
    return { line: i + 1, name: "", site: "", user: match[1] ?? "", digests: [match[2].toUpperCase()] };
  });
  checkCount(entries.length);
  return entries;
}

/**
 * @param {string} text
 * @param {string[]} lines
 * @returns {Entry[]}
 */
function readCSV(text, lines) {
  // A spreadsheet may have put a title or a "sep=" line above the header.
  const top = lines.slice(0, 20);
  const headerAt = top.findIndex((line) => line.toLowerCase().split(/[,;\t"]/).some((cell) => headings.password.includes(cell.trim())));
  const headerLine = top[headerAt] ?? top.find((line) => line !== "") ?? "";
  const fromKeePass = headerLine.startsWith('"Account","Login Name"');
  const [header, ...rows] = parse(text, headerLine, fromKeePass).filter((row) => row.line > headerAt);
  checkCount(rows.length);
  const found = (header?.cells ?? []).map((cell) => cell.trim());
  /** @param {string[]} names */
  const column = (names) => names.map((name) => found.findIndex((cell) => cell.toLowerCase() === name)).find((i) => i >= 0) ?? -1;
  const [passwordAt, ...labelsAt] = [headings.password, headings.name, headings.site, headings.user].map(column);
  if (passwordAt < 0) throw new Error(`There is no password column. The columns are: ${found.slice(0, 20).join(", ").slice(0, 400)}.`);

  return rows.flatMap(({ line, cells }) => {
    if (cells.length <= passwordAt) throw new Error(`Line ${line} ends before the password column.`);
    const password = cells[passwordAt];
    if (password === "") return [];
    const [name, address, user] = labelsAt.map((at) => cells[at] ?? "");
    // People do use their user name as their password, and the report must not give it away.
    /** @param {string} label */
    const safe = (label) => (label.includes(password) ? "(hidden)" : label);
    return { line, name: safe(name), site: safe(hostOf(address)), user: safe(user), digests: hashesOf(password, "sha1") };
  });
}

/**
 * Returns only the host, since the rest of an address can hold credentials.
 * @param {string} address
 */
function hostOf(address) {
  const whole = address.includes("://") ? address : `https://${address}`;
  return URL.canParse(whole) ? new URL(whole).host : "";
}
