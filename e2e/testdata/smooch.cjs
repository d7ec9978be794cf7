// Drives a conversations service with the vendor's own client.
// Arguments: the service's URL, its app id, a key id and the key's secret.
const assert = require("node:assert/strict");
const { once } = require("node:events");
const http = require("node:http");
const { Readable } = require("node:stream");
const { json } = require("node:stream/consumers");

globalThis.FormData = require("form-data"); // The client predates Node's own.
const Smooch = require("smooch-core");

const [serviceUrl, appId, keyId, secret] = process.argv.slice(2);
const app = new Smooch({ serviceUrl, keyId, secret, scope: "app" });
const refused = (call, code) => assert.rejects(call, (error) => error.code === code || assert.fail(`${error.code} is not ${code}`));

async function main() {
  const receiver = http.createServer(async (request, response) => {
    const event = await json(request);
    response.end();
    receiver.emit(event.trigger, event, request.headers["x-api-key"]);
  });
  await once(receiver.listen(0, "127.0.0.1"), "listening");
  const target = `http://127.0.0.1:${receiver.address().port}/`;
  const { webhook } = await app.webhooks.create({ target, triggers: ["message:appUser"] });
  assert.deepEqual((await app.webhooks.update(webhook._id, { triggers: ["*"] })).webhook.triggers, ["*"]);
  assert.equal((await app.webhooks.get(webhook._id)).webhook.target, target);

  const { appUser } = await app.appUsers.create({ appUser: { userId: "mia", givenName: "Mia", properties: { a: 1, b: true } } });
  await refused(app.appUsers.getMessages({ userId: "mia" }), "conversation_not_found");
  const updated = await app.appUsers.update({ userId: "mia", appUser: { surname: "Wong", properties: { a: null, c: "x" } } });
  assert.deepEqual([updated.appUser.givenName, updated.appUser.properties], ["Mia", { b: true, c: "x" }]);

  const heard = once(receiver, "message:appUser");
  const { message } = await app.appUsers.sendMessage({ userId: "mia", message: { role: "appUser", type: "text", text: "Hello" } });
  const [event, key] = await heard;
  assert.deepEqual([key, event.messages[0]._id, event.messages[0].name, event.app._id], [webhook.secret, message._id, "Mia Wong", appId]);
  assert.equal(event.appUser.givenName, undefined);

  const { template } = await app.templates.create({ name: "bye", message: { role: "appMaker", type: "text", text: "Goodbye" } });
  assert.equal((await app.templates.list({ limit: 5 })).templates[0]._id, template._id);
  const sent = await app.appUsers.sendMessage({ userId: appUser._id, message: { role: "appMaker", type: "text", text: "Pick %[Yes](reply:Y) %((template: bye))%" } });
  assert.deepEqual([sent.message.text, sent.message.actions[0].payload, sent.extraMessages[0].text], ["Pick", "Y", "Goodbye"]);
  assert.equal(sent.conversation.unreadCount, 2);
  await app.conversations.resetUnreadCount({ userId: "mia" });
  await app.appUsers.conversationActivity({ userId: "mia", activityProps: { role: "appMaker", type: "typing:start" } });
  assert.equal((await app.appUsers.getMessages({ userId: "mia", query: { after: message.received } })).messages.length, 2);

  const source = Object.assign(Readable.from([Buffer.from("content")]), { path: "note.txt" });
  const media = await app.attachments.create({ props: { access: "public" }, source });
  assert.equal(await (await fetch(media.mediaUrl)).text(), "content");
  await app.attachments.delete({ mediaUrl: media.mediaUrl });
  assert.equal((await fetch(media.mediaUrl)).status, 404);

  await refused(app.appUsers.linkChannel({ userId: "mia", data: { type: "twilio", phoneNumber: "+15550100199", confirmation: { type: "prompt" } } }), "integration_not_found");
  await refused(app.appUsers.sendMessage({ userId: "mia", message: { role: "appMaker", type: "text", text: "$[Pay](5.00)" } }), "payments_not_configured");
  await refused(new Smooch({ serviceUrl, keyId, secret: "wrong", scope: "app" }).appUsers.get("mia"), "unauthorized");

  const account = new Smooch({ serviceUrl, keyId, secret, scope: "account" });
  await account.appUsers.deleteMessage({ appId, userId: "mia", messageId: message._id });
  assert.equal((await account.appUsers.getMessages({ appId, userId: "mia" })).messages[0].text, "[deleted]");
  assert.equal((await app.appUsers.deleteProfile({ userId: "mia" })).appUser.givenName, undefined);
  const deleted = once(receiver, "appUser:delete");
  await app.appUsers.delete({ userId: "mia" });
  assert.equal((await deleted)[0].appUser._id, appUser._id);
  await app.templates.delete(template._id);
  await app.webhooks.delete(webhook._id);
  console.log("all done");
}

setTimeout(() => assert.fail("timed out"), 30_000);
main().then(() => process.exit(0));
