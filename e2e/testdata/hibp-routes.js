// Drives all twelve routes of the built-in breach service.
import assert from "node:assert/strict";
import * as hibp from "hibp";

const [baseUrl, apiKey] = process.argv.slice(2);
assert.match(baseUrl, /^http:\/\/127\.0\.0\.1:/);
const open = { baseUrl };
const keyed = { baseUrl, apiKey };
const names = (breaches) => breaches.map((b) => b.Name);

assert.deepEqual(names(await hibp.breaches(open)), ["Dating", "Festival", "Forum"]);
assert.deepEqual(names(await hibp.breaches({ ...open, domain: "forum.example" })), ["Forum"]);
assert.equal((await hibp.breach("Forum", open)).BreachDate, "2019-05-01");
assert.equal(await hibp.breach("Nowhere", open), null);
assert.equal((await hibp.latestBreach(open)).Name, "Festival");
assert.deepEqual(await hibp.dataClasses(open), ["Email addresses", "Names", "Passwords"]);

assert.deepEqual(await hibp.breachedAccount("Me+Shop@example.com", keyed), [{ Name: "Festival" }, { Name: "Forum" }]);
assert.equal((await hibp.breachedAccount("me+shop@example.com", { ...keyed, truncate: false, domain: "forum.example" }))[0].PwnCount, 1200);
assert.equal(await hibp.breachedAccount("me@example.com", keyed), null);
assert.equal((await hibp.pasteAccount("#x@example.com", keyed))[0].EmailCount, 2);
assert.deepEqual(await hibp.breachedDomain("example.com", keyed), { "#x": ["Forum"], "me+shop": ["Dating", "Festival", "Forum"] });
assert.equal((await hibp.subscribedDomains(keyed))[0].PwnCount, 2);
assert.equal((await hibp.subscriptionStatus(keyed)).IncludesStealerLogs, true);
assert.deepEqual(await hibp.stealerLogsByEmail("me+shop@example.com", keyed), ["bank.example", "example.com"]);
assert.deepEqual(await hibp.stealerLogsByWebsiteDomain("example.com", keyed), ["me+shop@example.com"]);
assert.deepEqual(await hibp.stealerLogsByEmailDomain("example.com", keyed), { "me+shop": ["bank.example", "example.com"] });

await assert.rejects(hibp.subscriptionStatus(open), /missing/);
await assert.rejects(hibp.subscriptionStatus({ baseUrl, apiKey: "short" }), /improperly formed/);
await assert.rejects(hibp.breachedAccount("opt-out@hibp-integration-tests.com", { baseUrl, apiKey: "0".repeat(32) }), /invalid/);
await assert.rejects(hibp.breachedDomain("other.example", keyed), /forbidden/i);
await assert.rejects(async () => {
  for (let i = 0; i < 20; i++) await hibp.stealerLogsByEmailDomain("example.com", keyed);
}, (error) => error instanceof hibp.RateLimitError && error.retryAfterSeconds > 0);

const call = (path, headers) => fetch(`${baseUrl}/${path}`, { headers });
assert.equal((await call("breaches", { "user-agent": "" })).status, 403);
assert.equal((await call("breaches")).headers.get("access-control-allow-origin"), "*");
const neutral = await call("subscribeddomains", { "lookup-api-key": apiKey });
assert.deepEqual([neutral.status, neutral.headers.get("access-control-allow-origin")], [200, null]);
assert.equal((await call("breachedaccount/%20", { "lookup-api-key": apiKey })).status, 400);
