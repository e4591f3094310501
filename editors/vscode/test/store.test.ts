import assert from 'node:assert/strict';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { test } from 'node:test';
import { sentWith, Store } from '../src/store';

test("a turn's images outlast the window, and go with their conversation", async (t) => {
  const root = mkdtempSync(join(tmpdir(), 'agent-ls-store-'));
  t.after(() => rmSync(root, { recursive: true }));
  const open = () => new Store(root, 'file:///shop', { warn: (message) => assert.fail(message) });
  const context = [{ image: 'AAAA', mediaType: 'image/png' }];
  const first = open();
  first.set(sentWith('kept', '1'), context);
  first.set(sentWith('deleted', '1'), context);
  await first.flush();
  const second = open();
  second.keepSent(['kept']);
  assert.deepEqual(await second.get(sentWith('kept', '1')), context);
  assert.equal(await second.get(sentWith('deleted', '1')), undefined);
});
