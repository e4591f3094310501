import assert from 'node:assert/strict';
import { test } from 'node:test';
import { markdown } from '../webview/markdown';
import { Splitter } from '../webview/splitter';

function seeded(seed: number): (below: number) => number {
  return (below) => (seed = (seed * 48271) % 2147483647) % below;
}

function stream(text: string, random: (below: number) => number) {
  const splitter = new Splitter();
  const pieces = [];
  let longestTail = 0;
  for (let at = 0; at < text.length;) {
    pieces.push(...splitter.push(text.slice(at, (at += 1 + random(40)))));
    longestTail = Math.max(longestTail, splitter.tail.source.length);
  }
  return { pieces: [...pieces, splitter.tail], longestTail };
}

const fragments = [
  'text *a*',
  '# Title',
  '===',
  '---',
  '- item',
  '  - nested',
  '1. one',
  '2',
  '> quote',
  '```js',
  '```',
  '~~~',
  '    code',
  '',
  '',
  '| a | b |',
  '|---|--:|',
  '  ```',
  '[a]: b',
  '<b>',
];

test('however an answer is cut into deltas, it looks as it does whole', () => {
  const random = seeded(7);
  for (let round = 0; round < 2000; round++) {
    const text = Array.from({ length: random(30) }, () => fragments[random(fragments.length)]).join(
      random(4) ? '\n' : '\r\n',
    );
    const drawn = stream(text, random).pieces.map(({ source }) => markdown.render(source));
    assert.equal(drawn.join(''), markdown.render(text), JSON.stringify(text));
  }
});

test('the unfinished tail stays short in every long shape', () => {
  const repeat = (text: string) => text.repeat(1000);
  const shapes = [
    repeat('a line\n'),
    repeat('a paragraph\n\n'),
    repeat('- item\n'),
    repeat('> quote\n'),
    `\`\`\`\n${repeat('code();\n')}`,
    `|a|\n|-|\n${repeat('|cell|\n')}`,
  ];
  for (const text of shapes) assert.ok(stream(text, seeded(1)).longestTail < 1000, text.slice(0, 20));
  assert.ok(stream('word '.repeat(20_000), seeded(1)).longestTail < 20_000);
});

test('only web addresses get an href, and no markup gets through', () => {
  const targets = [
    'command:x',
    'COMMAND:x',
    'command&#58;x',
    'javascript:x',
    'vscode://x',
    'file:///x',
    'data:image/png;base64,AA',
    '//host/x',
    'mailto:a@b.c',
    'a"onclick="b',
  ];
  for (const target of targets) {
    const html = markdown.render(
      `[a](${target}) ![a](${target}) <${target}> ${target} <a href="${target}">\n\`\`\`"><img>\n<img>\n\`\`\``,
    );
    assert.doesNotMatch(html, /<[^>]*( href=| src=|"onclick)|<img/, target);
  }
  assert.match(
    markdown.render('![a](https://example.com/a.png)'),
    /^<p><a href="https:\/\/example.com\/a.png"[^>]*>a<\/a>/,
  );
});

test('inline code is a link where it names a file', () => {
  for (const code of ['src/app.py', 'main.go:12', 'package.json'])
    assert.match(markdown.render(`\`${code}\``), /data-path/);
  for (const code of ['console.log', 'a / b.c', '1.5', 'item.cents'])
    assert.doesNotMatch(markdown.render(`\`${code}\``), /data-path/);
});
