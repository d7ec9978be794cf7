// Prints how many documents a second docxtemplater makes, and saves the last.
import { readFileSync, writeFileSync } from "node:fs";
import Docxtemplater from "docxtemplater";
import PizZip from "pizzip";

const [path, json, count] = process.argv.slice(2);
const template = readFileSync(path);
const data = JSON.parse(json);

function fill() {
  const letter = new Docxtemplater(new PizZip(template), { delimiters: { start: "{{", end: "}}" }, paragraphLoop: true, linebreaks: true });
  letter.render(data);
  return letter.toBuffer();
}

for (let i = 0; i < 100; i++) fill(); // Lets the compiler warm up.
const started = performance.now();
for (let i = 0; i < count; i++) fill();
console.log((count * 1000) / (performance.now() - started));
writeFileSync(`${path}.out`, fill());
