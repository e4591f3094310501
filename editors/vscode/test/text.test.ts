import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { test } from 'node:test';
import { diffStat, dollars, plain, splitLines, visible } from '../src/text';

test('a diff counts lines that look like headers, and no headers', () => {
  const first = '--- a/a.sql\n+++ b/a.sql\n@@ -1,2 +1,2 @@\n--- comment\n+++ counter\n same\n';
  const second = '--- /dev/null\r\n+++ b/b\r\n@@ -0,0 +1 @@\r\n+new\r\n\\ No newline at end of file\r\n';
  assert.deepEqual(diffStat(first + second), { added: 2, removed: 1 });
});

test('characters that could disguise a command are spelled out', () => {
  assert.equal(visible('a\u202eb\x1b[2K\rc\r\n\td é 日'), 'a\\u202eb\\u001b[2K\\u000dc\r\n\td é 日');
  assert.equal(visible('a\u200bb\u2028\u{e0041}'), 'a\\u200bb\\u2028\\ue0041');
});

test('a notification gets no link', () => {
  assert.equal(plain('[x](command:y)'), '[x] (command:y)');
});

test('a small cost does not read as free', () => {
  assert.deepEqual([12.345, 0.02, 0.0042, 0.00001].map(dollars), ['$12.35', '$0.02', '$0.0042', '<$0.0001']);
});

test('a reference splits into a path and lines', () => {
  assert.deepEqual(splitLines('a.ts:3:10'), { path: 'a.ts', first: 3, last: 3 });
  assert.deepEqual(splitLines('a b.ts#L3-L5'), { path: 'a b.ts', first: 3, last: 5 });
  assert.deepEqual(splitLines('C:\\a.ts'), { path: 'C:\\a.ts' });
});

test('no workspace can set any setting, and no command takes an id of the server', () => {
  const { contributes } = JSON.parse(readFileSync('package.json', 'utf8')) as {
    contributes: { configuration: { properties: Record<string, { scope: string }> }; commands: { command: string }[] };
  };
  assert.deepEqual(
    new Set(Object.values(contributes.configuration.properties).map(({ scope }) => scope)),
    new Set(['machine']),
  );
  assert.deepEqual(
    contributes.commands.filter(({ command }) => command.startsWith('agent-ls.')),
    [],
  );
});
