// Drives the built-in document generator with the vendor's SDK.
import assert from "node:assert/strict";
import { createReadStream } from "node:fs";
import { writeFile } from "node:fs/promises";
import { createRequire } from "node:module";
import { setTimeout } from "node:timers/promises";

const { BoxCcgAuth, BoxClient, BoxDeveloperTokenAuth, CcgConfig } = createRequire(import.meta.url)("box-node-sdk");
const [baseUrl, clientId, token, dir] = process.argv.slice(2);
assert.match(baseUrl, /^http:\/\/127\.0\.0\.1:/);
const connect = (auth) => new BoxClient({ auth }).withCustomBaseUrls({ baseUrl, uploadUrl: `${baseUrl}/api`, oauth2Url: `${baseUrl}/oauth2` });
const client = connect(new BoxDeveloperTokenAuth({ token }));
const status = (code) => (error) => error.responseInfo?.statusCode === code;

const app = connect(new BoxCcgAuth({ config: new CcgConfig({ clientId, clientSecret: token, enterpriseId: "1" }) }));
assert.equal((await app.users.getUserMe()).id, clientId);

const folder = await client.folders.createFolder({ name: "Out", parent: { id: "0" } });
await assert.rejects(client.folders.createFolder({ name: "OUT", parent: { id: "0" } }), status(409));
await assert.rejects(client.folders.createFolder({ name: "a/b", parent: { id: "0" } }), status(400));
const content = () => createReadStream(`${dir}/template.docx`);
const [first] = (await client.uploads.uploadFile({ attributes: { name: "t.docx", parent: { id: "0" } }, file: content() })).entries;
const [second] = (await client.uploads.uploadFileVersion(first.id, { attributes: { name: "t.docx" }, file: content() })).entries;
assert.notEqual(first.fileVersion.id, second.fileVersion.id);

const file = { id: first.id, type: "file" };
const templates = client.docgenTemplate;
await templates.createDocgenTemplateV2025R0({ file });
assert.equal((await templates.getDocgenTemplatesV2025R0()).entries[0].fileName, "t.docx");
assert.equal((await templates.getDocgenTemplateByIdV2025R0(file.id)).file.id, file.id);
const tags = (await templates.getDocgenTemplateTagsV2025R0(file.id)).entries;
assert.deepEqual(tags.map((tag) => [tag.tagType, tag.jsonPaths]), [["text", ["a", "a.name"]], ["arithmetic", ["n"]]]);

const inputs = [{ a: { name: "Zoë" }, n: 2.5, spare: 1 }, { n: 1 }, { n: "many" }];
const batch = await client.docgen.createDocgenBatchV2025R0({
  file, inputSource: "api", destinationFolder: { id: folder.id, type: "folder" }, outputType: "docx",
  documentGenerationData: inputs.map((userInput) => ({ generatedFileName: "same", userInput })),
});
let jobs = [];
for (let tries = 0; tries < 400 && (jobs.length === 0 || jobs.some((job) => job.status === "pending")); tries++) {
  await setTimeout(25);
  jobs = (await client.docgen.getDocgenBatchJobByIdV2025R0(batch.id)).entries;
}
assert.deepEqual(jobs.map((job) => job.status), ["completed", "completed_with_error", "failed"]);
assert.match(jobs[0].failures.warnings[0], /spare/);
assert.match(jobs[1].failures.errors[0], /a\.name/);
assert.equal((await client.docgen.getDocgenJobByIdV2025R0(jobs[0].id)).templateFileVersion.id, second.fileVersion.id);
assert.equal((await templates.getDocgenTemplateJobByIdV2025R0(file.id)).entries.length, 3);

const page = await client.docgen.getDocgenJobsV2025R0({ limit: 2 });
const rest = await client.docgen.getDocgenJobsV2025R0({ limit: 2, marker: page.nextMarker });
assert.deepEqual([...page.entries, ...rest.entries].map((job) => job.id), jobs.map((job) => job.id));
assert.ok(!rest.nextMarker);
await assert.rejects(client.docgen.getDocgenJobsV2025R0({ marker: "x" }), status(400));

assert.equal(new Set((await client.folders.getFolderItems(folder.id)).entries.map((item) => item.name)).size, 2);
assert.equal((await client.files.getFileById(jobs[0].outputFile.id)).name, "same.docx");
await writeFile(`${dir}/output.docx`, await client.downloads.downloadFile(jobs[0].outputFile.id));
await templates.deleteDocgenTemplateByIdV2025R0(file.id);
await assert.rejects(templates.getDocgenTemplateByIdV2025R0(file.id), status(404));

const list = async (headers) => (await fetch(`${baseUrl}/2.0/docgen_jobs`, { headers })).status;
assert.equal(await list({ authorization: `Bearer ${token}`, "service-version": "2025.0" }), 200);
assert.equal(await list({ authorization: `Bearer ${token}` }), 400);
assert.equal(await list({ authorization: `Bearer ${clientId}.9999999999.00`, "box-version": "2025.0" }), 401);
