// Checks the documented test accounts, with the documented test key.
import assert from "node:assert/strict";
import * as hibp from "hibp";

const baseUrl = process.argv[2];
assert.match(baseUrl, /^http:\/\/127\.0\.0\.1:/);
const options = { baseUrl, apiKey: "0".repeat(32), truncate: false };

// The numbers of breaches and pastes, and a flag that exactly one breach has.
const accounts = {
  "account-exists": [1, 1],
  "multiple-breaches": [3, 0],
  "not-active-and-active-breach": [1, 0],
  "not-active-breach": [0, 0],
  "opt-out": [0, 0],
  "opt-out-breach": [0, 0],
  "permanent-opt-out": [0, 0],
  "paste-sensitive-breach": [0, 1],
  "sensitive-and-other-breaches": [2, 0],
  "sensitive-breach": [0, 0],
  "spam-list-only": [1, 0, (b) => b.IsSpamList],
  "spam-list-and-others": [3, 0, (b) => b.IsSpamList],
  "subscription-free-and-other-breaches": [3, 0, (b) => b.IsSubscriptionFree],
  "subscription-free-breach": [1, 0, (b) => b.IsSubscriptionFree],
  "stealer-log": [1, 0, (b) => b.IsStealerLog],
  "unverified-breach": [1, 0, (b) => !b.IsVerified],
};
for (const [alias, [breaches, pastes, flag]] of Object.entries(accounts)) {
  const email = `${alias}@hibp-integration-tests.com`;
  const found = (await hibp.breachedAccount(email, options)) ?? [];
  assert.equal(found.length, breaches, alias);
  assert.equal(((await hibp.pasteAccount(email, options)) ?? []).length, pastes, alias);
  if (flag) assert.equal(found.filter(flag).length, 1, alias);
}
assert.equal((await hibp.stealerLogsByEmail("stealer-log@hibp-integration-tests.com", options)).length, 1);
assert.equal(await hibp.breachedAccount("unverified-breach@hibp-integration-tests.com", { ...options, includeUnverified: false }), null);
await assert.rejects(hibp.breachedAccount("ada.sample@example.com", options), /invalid/);
