import assert from 'node:assert/strict';
import { after, before, beforeEach, describe, test } from 'node:test';
import type { ShownQuestion } from '../src/messages';
import type { AgentEvent } from '../src/protocol';
import { eventually, unless } from './support/programs';
import { launchWebview, start, type Webview } from './support/webview';

describe('the webview', { skip: unless('chromium') }, () => {
  let view: Webview;
  before(async () => (view = await launchWebview()));
  beforeEach(() => view.load());
  after(() => view.close());

  const events = (...list: AgentEvent[]) => view.post({ type: 'events', events: list });
  const text = (delta: string): AgentEvent => ({ type: 'text', text: delta });
  const lastAsked = () => view.page.evaluate(() => asked.at(-1));
  const question = (id: number): ShownQuestion => ({
    id,
    callId: 'a',
    tool: 'shell_run',
    summary: 'Run',
    kind: 'execute',
    command: `rm ${id}\u202e`,
    risk: 'critical',
    changes: [],
    decisions: ['deny', 'allow'],
  });

  test('a long code block stays one block, and is copied whole', async () => {
    const code = Array.from({ length: 700 }, (_, i) => (i % 30 ? `let a${i} = "<${i}>";\n` : '\n')).join('');
    const source = `Before\n\n\`\`\`js\n${code}\`\`\`\n\nAfter`;
    await events(start('1'));
    for (let at = 0; at < source.length; at += 333) await events(text(source.slice(at, at + 333)));
    assert.equal(await view.page.locator('.code').count(), 1);
    await view.page.getByRole('button', { name: 'Copy', exact: true }).click();
    assert.deepEqual(await lastAsked(), { action: 'copy', args: [code] });
    assert.match((await view.page.locator('.answer').textContent()) ?? '', /^Before[^]*After\s*$/);
  });

  test('a finished code block is highlighted across its cuts', async () => {
    await events(start('1'), text('```python\n"""\n'));
    for (let i = 0; i < 3; i++) await events(text('if words\n'.repeat(30)));
    await events(text('"""\n```'), { type: 'done', stopReason: 'end' });
    assert.deepEqual(
      await view.page.locator('pre span').evaluateAll((spans: HTMLElement[]) => spans.map((span) => span.className)),
      ['hljs-string'],
    );
  });

  test('a removed chip stays off while a diff is shown, and comes back with another file', async () => {
    const show = (name?: string) =>
      view.post({ type: 'state', state: { activeFile: name ? { uri: `file:///${name}`, name } : undefined } });
    await show('a.ts');
    await view.page.getByRole('button', { name: 'Remove a.ts' }).click();
    await show();
    await show('a.ts');
    assert.equal(await view.page.locator('.chip').count(), 0);
    await show('b.ts');
    await show('a.ts');
    assert.equal(await view.page.locator('.chip').count(), 1);
  });

  test('a long list counts on', async () => {
    await events(start('1'));
    for (let i = 0; i < 15; i++) await events(text('1. item\n'.repeat(10)));
    assert.equal(
      await view.page
        .locator('ol')
        .last()
        .evaluate((list: HTMLOListElement) => list.start + list.children.length - 1),
      150,
    );
  });

  test('a retry drops only the text since the last result, and a repeated id means the latest call', async () => {
    const toolCall = (summary: string): AgentEvent => ({
      type: 'toolCall',
      callId: 'same',
      tool: 'file_read',
      summary,
    });
    const result = (ok: boolean): AgentEvent => ({
      type: 'toolResult',
      callId: 'same',
      result: { ok, content: '' },
    });
    await events(
      start('1'),
      text('kept'),
      toolCall('first'),
      result(true),
      text('dropped'),
      { type: 'reset' },
      text('again'),
      toolCall('second'),
      result(false),
    );
    assert.deepEqual((await view.page.locator('.answer').innerText()).split(/\s+/), [
      'kept',
      'first',
      'again',
      'second',
      'failed',
    ]);
  });

  test('a call takes its icon from its kind, and its link from its location', async () => {
    const line = { line: 2, character: 0 };
    const location = { uri: 'file:///project/my%20notes.txt', range: { start: line, end: line } };
    await events(
      start('1'),
      { type: 'toolCall', callId: 'a', tool: 'new_tool', summary: 'Peek', kind: 'read', locations: [location] },
      { type: 'toolResult', callId: 'a', result: { ok: true, content: 'gamma' } },
    );
    await view.page.locator('.tool .codicon-eye').click();
    await view.page.getByRole('button', { name: 'my notes.txt:3' }).click();
    assert.deepEqual(await lastAsked(), { action: 'openLocation', args: [location] });
  });

  test('a question offers only its decisions, keeps typed feedback, and is answered by keyboard', async () => {
    await view.post({ type: 'state', state: { questions: [question(1)] } });
    assert.deepEqual(await view.page.locator('.question button').allInnerTexts(), ['Allow', 'Deny']);
    assert.equal(await view.page.locator('.command').innerText(), 'rm 1\\u202e');
    await view.page.getByLabel('Feedback').fill('Keep it');
    await view.post({ type: 'state', state: { questions: [question(1), question(2)] } });
    await view.page.keyboard.press('Enter');
    assert.deepEqual(await lastAsked(), { action: 'answer', args: [1, { decision: 'deny', feedback: 'Keep it' }] });
    await view.post({ type: 'state', state: { questions: [question(2)] } });
    assert.equal(await view.page.evaluate(() => document.activeElement?.ariaLabel), 'Message');
  });

  test("a question about a repository's hook says so, though no call is on the screen", async () => {
    const hook = { ...question(1), summary: "Run the repository's formatter", needsPerson: true };
    await view.post({ type: 'state', state: { questions: [hook] } });
    assert.equal(await view.page.locator('.question strong').innerText(), hook.summary);
  });

  const actions = (name: string) => view.page.evaluate((only) => asked.filter(({ action }) => action === only), name);
  const draft = () => view.page.getByLabel('Message', { exact: true });

  test('a click does not answer a question that has only just come', async () => {
    await view.page.evaluate((shown) => {
      dispatchEvent(new MessageEvent('message', { data: { type: 'state', state: { questions: [shown] } } }));
      document.querySelector<HTMLElement>('.question .primary')?.click();
    }, question(1));
    assert.deepEqual(await actions('answer'), []);
    await view.page.getByRole('button', { name: 'Allow' }).click();
    assert.equal((await actions('answer')).length, 1);
  });

  test('Enter held down after an answer does not send the draft', async () => {
    await draft().fill('half a thou');
    await view.post({ type: 'state', state: { questions: [question(1)] } });
    await view.page.getByLabel('Feedback').fill('No');
    await view.page.keyboard.down('Enter');
    await view.post({ type: 'state', state: { questions: [] } });
    await view.page.keyboard.down('Enter');
    await view.page.keyboard.up('Enter');
    assert.deepEqual(await actions('send'), []);
    assert.equal(await draft().inputValue(), 'half a thou');
  });

  test('questions that come together are all announced, and feedback outlasts a withdrawn one', async () => {
    await view.post({ type: 'state', state: { questions: [question(1), { ...question(2), summary: 'Delete' }] } });
    assert.match((await view.page.locator('[aria-live]').textContent()) ?? '', /Run.*Delete/);
    await view.page.getByLabel('Feedback').first().fill('Use make');
    await view.post({ type: 'state', state: { questions: [] } });
    assert.equal(await draft().inputValue(), 'Use make');
  });

  test('an edit of an earlier message outlasts a redrawing, and is sent once', async () => {
    await events(start('1'));
    await view.page.getByLabel('Edit and send again').click();
    await view.page.getByLabel('Edit the message').fill('Hello again');
    await view.post({ type: 'transcript', events: [start('1')] });
    await view.page.getByLabel('Edit the message').press('Enter');
    assert.deepEqual(await actions('resend'), [{ action: 'resend', args: ['1', 'Hello again'] }]);
    assert.equal(await view.page.getByLabel('Edit the message').count(), 0);
    await view.post({ type: 'transcript', events: [] });
    assert.equal(await view.page.evaluate(() => document.activeElement?.ariaLabel), 'Message');
  });

  test('it follows the stream until the user scrolls up', async () => {
    const main = view.page.locator('main');
    const fromEnd = () => main.evaluate((element) => element.scrollHeight - element.clientHeight - element.scrollTop);
    await events(start('1'), text('line\n\n'.repeat(500)));
    await eventually(async () => assert.ok((await fromEnd()) < 2));
    await main.evaluate((element) => element.scrollBy(0, -300));
    await view.page.getByLabel('Scroll to the end').waitFor();
    await events(text('more\n\n'.repeat(20)));
    await view.page.evaluate(() => new Promise((drawn) => requestAnimationFrame(() => requestAnimationFrame(drawn))));
    assert.ok((await fromEnd()) > 600);
    await view.page.getByLabel('Scroll to the end').click();
    await eventually(async () => assert.ok((await fromEnd()) < 2));
  });

  test('every control has a name, and the end of an answer is announced', async () => {
    await events(start('1'), text('```sh\nls\n```\n\nAll done.'), { type: 'done', stopReason: 'end' });
    assert.doesNotMatch(await view.page.locator('body').ariaSnapshot(), /- (button|textbox|combobox|link)(:|$)/m);
    assert.match((await view.page.locator('[aria-live]').textContent()) ?? '', /All done/);
  });

  test('the policy blocks markup even if some got in', async () => {
    const blocked = await view.page.evaluate(
      () =>
        new Promise((resolve) => {
          const directives: string[] = [];
          document.addEventListener(
            'securitypolicyviolation',
            (event) => directives.push(event.effectiveDirective) === 2 && resolve(directives.sort()),
          );
          document.body.insertAdjacentHTML('beforeend', '<img src="/a.png" onerror="document.body.remove()">');
        }),
    );
    assert.deepEqual(blocked, ['img-src', 'script-src-attr']);
  });
});
