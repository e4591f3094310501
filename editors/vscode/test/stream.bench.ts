// The cost of a delta: all the main thread's work (script, style, layout, paint) while one delta arrives in each frame.

import { after, before, describe, test } from 'node:test';
import type { AgentEvent } from '../src/protocol';
import { unless } from './support/programs';
import { launchWebview, start, type Webview } from './support/webview';

const frames = 240;

const prose = (i: number) =>
  [
    `## Part ${i}`,
    '',
    `Some **bold** text about \`src/file${i}.ts\`.`,
    '',
    '- one',
    '- two',
    '```ts',
    `const a${i} = f("x");`,
    '```',
    '',
  ][i % 10];

const shapes: Record<string, [opening: string, line: (i: number) => string | undefined]> = {
  'mixed Markdown': ['', prose],
  'one code block': ['```ts\n', (i) => `export const value${i} = compute("item", ${i});`],
  'one list': ['', (i) => `- item ${i} with \`code\``],
};

describe('streaming', { skip: unless('chromium') }, () => {
  let view: Webview;
  before(async () => (view = await launchWebview()));
  after(() => view.close());

  /** Sends a delta a frame, and returns the frames' lengths. */
  const play = (deltas: string[]) =>
    view.page.evaluate(async (texts) => {
      const lengths = [];
      let last = await new Promise<number>(requestAnimationFrame);
      for (const text of texts) {
        dispatchEvent(new MessageEvent('message', { data: { type: 'events', events: [{ type: 'text', text }] } }));
        const now = await new Promise<number>(requestAnimationFrame);
        lengths.push(now - last);
        last = now;
      }
      return lengths;
    }, deltas);

  async function measure(deltas: string[]): Promise<string> {
    const session = await view.page.context().newCDPSession(view.page);
    await session.send('Performance.enable', { timeDomain: 'threadTicks' });
    const busy = async () =>
      (await session.send('Performance.getMetrics')).metrics.find(({ name }) => name === 'TaskDuration')?.value ?? NaN;
    const from = await busy();
    const lengths = await play(deltas);
    const cost = (1000 * ((await busy()) - from)) / deltas.length;
    await session.detach();
    return `${cost.toFixed(1)} ms a delta, ${lengths.filter((length) => length > 25).length} of ${deltas.length} frames late`;
  }

  const lines = (line: (i: number) => string | undefined, from: number, n: number) =>
    Array.from({ length: n }, (_, i) => `${line(from + i)}\n`);

  for (const [name, [opening, line]] of Object.entries(shapes)) {
    test(`a 10,000-line answer, ${name}`, async (t) => {
      await view.load();
      await view.post({ type: 'events', events: [start('1')] });
      await play([opening, ...lines(line, 0, 60)]);
      t.diagnostic(`at its start: ${await measure(lines(line, 60, frames))}`);
      await play(Array.from({ length: 194 }, (_, i) => lines(line, 300 + 50 * i, 50).join('')));
      t.diagnostic(`after 10,000 lines: ${await measure(lines(line, 10_000, frames))}`);
    });
  }

  test('a 500-message conversation', async (t) => {
    const turn = (i: number): AgentEvent[] => [
      start(String(i)),
      { type: 'toolCall', callId: 'a', tool: 'file_read', summary: 'Read' },
      { type: 'toolResult', callId: 'a', result: { ok: true, content: 'text\n'.repeat(100) } },
      { type: 'text', text: lines(prose, 0, 20).join('') },
      { type: 'done', stopReason: 'end' },
    ];
    await view.load();
    const events = [...Array.from({ length: 250 }, (_, i) => turn(i)).flat(), start('last')];
    const opened = await view.page.evaluate(
      async (data) => {
        const from = performance.now();
        dispatchEvent(new MessageEvent('message', { data }));
        await new Promise((drawn) => requestAnimationFrame(() => requestAnimationFrame(drawn)));
        return performance.now() - from;
      },
      { type: 'transcript', events },
    );
    t.diagnostic(`opened in ${opened.toFixed(0)} ms`);
    await play(lines(prose, 0, 60));
    t.diagnostic(`the next answer: ${await measure(lines(prose, 60, frames))}`);
  });
});
