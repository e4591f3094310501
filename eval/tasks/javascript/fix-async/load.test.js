import assert from "node:assert/strict";
import test from "node:test";

import { loadAll } from "./load.js";

test("fetches at once, and keeps the order", async () => {
  const answers = [];
  const loading = loadAll([1, 2], (id) => new Promise((resolve) => answers.push(() => resolve(`user ${id}`))));
  await new Promise(setImmediate);
  assert.equal(answers.length, 2);
  answers.reverse().forEach((answer) => answer());
  assert.deepEqual([...(await loading)], ["user 1", "user 2"]);
});

test("rejects if a fetch does", async () => {
  await assert.rejects(loadAll([1], () => Promise.reject(new Error("gone"))), /gone/);
});
