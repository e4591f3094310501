import assert from 'node:assert/strict';
import { existsSync, mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { test } from 'node:test';
import { Store } from '../src/store';
import { eventually } from './support/programs';

test('what version 0.1 stored is read, and its copies of attachments are deleted', async (t) => {
  const root = mkdtempSync(join(tmpdir(), 'agent-ls-store-'));
  t.after(() => rmSync(root, { recursive: true }));
  const folder = join(root, '245f0def74539309');
  mkdirSync(join(folder, 'sent'), { recursive: true });
  writeFileSync(join(folder, 'draft.json'), '"half a thou"');
  const store = new Store(root, 'file:///shop', { warn: (message) => assert.fail(message) });
  assert.equal(await store.get('draft'), 'half a thou');
  await eventually(() => assert.ok(!existsSync(join(folder, 'sent'))));
});
