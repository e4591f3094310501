// One window serves all of these, in order, as starting one takes longer than any of them.

import assert from 'node:assert/strict';
import { execFileSync, spawnSync } from 'node:child_process';
import { join } from 'node:path';
import { after, before, describe, test } from 'node:test';
import { call, edit } from './support/model';
import { eventually, unless } from './support/programs';
import { cart, project } from './support/project';
import { Workbench } from './support/workbench';

const key = 'sk-typed-into-the-input-box';
const pixel = 'iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8BQDwAEhQGAhKmMIQAAAABJRU5ErkJggg==';

describe('in VS Code', { skip: unless('go', 'code-server', 'chromium') }, () => {
  let w: Workbench;
  before(() => (w = new Workbench()).start(project, { trusted: false }));
  after(() => w.stop());

  let failed = false;
  /** Each story builds on those before it, so after a failure the rest would only time out. */
  const story = (name: string, tell: () => void | Promise<void>) =>
    void test(name, async (t) => {
      if (failed) return t.skip('an earlier story failed');
      try {
        await tell();
        await w.model.reset();
      } catch (error) {
        failed = true;
        await w.screenshot('failure');
        throw error;
      }
    });
  const undoTurn = async () => {
    await (await w.turnChanges()).getByRole('button', { name: 'Undo' }).click();
    await w.confirm('Undo');
  };

  story('nothing runs until the workspace is trusted', async () => {
    await w.page.locator('[id="status.workspaceTrust"]').click({ timeout: 90_000 });
    const trust = w.page
      .locator('.workspace-trust-editor')
      .getByRole('button', { name: /^Trust\b/ })
      .first();
    await w.page.getByText(/extensions? (are|is) disabled or have limited/).waitFor();
    assert.equal(await w.status.count(), 0);
    assert.deepEqual(w.serverPids(), []);
    await trust.click();
    await w.ready();
    await w.page.keyboard.press('Escape');
    await w.command('View: Close All Editors');
  });

  story('the first run checks the provider and offers its models', async () => {
    await w.status.click();
    await w.chat.getByText('Connect a model').waitFor();
    await w.resizeSideBar(430);
    await w.screenshot('first-run');
    await w.send('Hello?');
    await w.button('Set up a provider').waitFor();
    assert.equal(await w.input.inputValue(), 'Hello?');
    await w.button('Another provider or server…').click();
    await w.pick('Another server');
    await w.answer('address', `${w.model.service.url}/control/requests/v1`);
    await w.answer('API key', key);
    await w.page.getByText('did not list its models').waitFor();
    await w.screenshot('check-failed');
    await w.page.getByRole('button', { name: 'Try Again' }).click();
    await w.answer('address', `${w.model.service.url}/v1`);
    await w.answer('API key', key);
    await w.pick('scripted');
    await w.button('Model: custom/scripted').waitFor();
    await w.command('Developer: Set Log Level...');
    await w.pick('Trace');
    await w.screenshot('welcome');
  });

  story('a turn reads an unsaved buffer', async () => {
    await w.open('notes.txt');
    await w.page.keyboard.press('Control+End');
    await w.page.keyboard.type('bread');
    await w.button('Remove notes.txt').click();
    await w.model.script(call('file_read', { path: 'notes.txt' }), { text: 'You need two things.' });
    await w.send('What do I need?');
    await w.answered('You need two things.');
    assert.doesNotMatch(await w.model.lastMessage(1), /bread/);
    assert.match(await w.model.lastMessage(2), /milk\\n2\\tbread/);
    assert.equal(w.disk('notes.txt'), 'milk\n');
  });

  story('deny with feedback, then allow; the edit is in the buffer, and Ctrl+Z takes it back', async () => {
    await w.model.script(edit('notes.txt', ['milk', 'coffee']), edit('notes.txt', ['milk', 'tea']), {
      text: 'Swapped.',
    });
    await w.send('Swap the milk');
    await w.chat.getByLabel('Feedback to send with a denial').fill('Tea, please');
    await w.button('Deny').click();
    assert.match((await w.model.request(2)).join(), /Tea, please/);
    await w.chat.locator('.question .added', { hasText: 'tea' }).waitFor();
    await w.button('Open diff').click();
    await w.page.locator('.monaco-diff-editor').getByText('tea').first().waitFor();
    await w.screenshot('diff-editor');
    await w.page.getByRole('button', { name: 'Allow This Change' }).click();
    await w.answered('Swapped.');
    await w.editorShows(/^tea\nbread$/);
    assert.equal(w.disk('notes.txt'), 'milk\n', 'unsaved typing stays unsaved');
    await w.editor.click();
    await w.page.keyboard.press('Control+z');
    await w.editorShows(/^milk\nbread$/);
    await w.command('File: Revert File');
  });

  story('an edit, a command with live output, and the review', async () => {
    await w.newConversation();
    await w.open('cart.ts');
    await w.model.script(
      { reasoning: 'The subtotal may ignore the quantity.', ...call('file_search', { pattern: 'subtotal' }) },
      {
        text: 'Two bugs: `subtotal` ignores the **quantity**, and a discount leaves fractions of a cent.',
        ...edit(
          'src/cart.ts',
          ['sum + item.cents', 'sum + item.cents * item.quantity'],
          ['subtotal(items) * (1 - discount)', 'Math.round(subtotal(items) * (1 - discount))'],
        ),
      },
      call('shell_run', { command: 'grep -n quantity src/cart.ts' }),
      {
        text: 'Both are fixed in `src/cart.ts:8`. Three mugs at 10% off now come to:\n\n```ts\nconst mug = { name: "Mug", cents: 1299 };\ntotal([{ ...mug, quantity: 3 }], 0.1); // 4006\n```',
      },
    );
    await w.send('Totals are wrong when I order several of one item. Can you fix that?');
    await w.button('Allow').waitFor();
    await w.screenshot('approval');
    await w.button('Allow').click();
    await w.chat.locator('.question .command', { hasText: 'grep -n' }).waitFor();
    await w.screenshot('command');
    await w.button('Allow').click();
    await w.answered('Both are fixed');
    assert.match(
      await w.model.lastMessage(4),
      /item\.cents \* item\.quantity/,
      'a clean buffer is saved before a command reads it',
    );
    await w.chat.getByRole('img', { name: '2 added, 2 removed' }).last().waitFor();
    await w.lenses('Revert').nth(1).waitFor();
    await w.screenshotThemes('one-folder');
  });

  story('one hunk is reverted and one kept; the turn is undone and redone', async () => {
    await w.lenses('Revert').first().click();
    await w.editorShows(/sum \+ item\.cents, 0[^]*Math\.round/);
    await w.chat.locator('.review').getByRole('img', { name: '1 added, 1 removed' }).waitFor();
    await eventually(async () => assert.equal(await w.lenses('Keep').count(), 1));
    await w.lenses('Keep').click();
    await w.lenses('Keep').waitFor({ state: 'hidden' });
    await w.chat.locator('.review').waitFor({ state: 'hidden' });
    await undoTurn();
    await eventually(() => assert.equal(w.disk('src/cart.ts'), cart));
    await w.button('Redo').click();
    await w.editorShows(/Math\.round/);
    await undoTurn();
    await eventually(() => assert.equal(w.disk('src/cart.ts'), cart));
  });

  story('Ctrl+Z brings a reverted hunk back, and a conflict offers Revert anyway', async () => {
    await w.model.script(
      edit(
        'src/cart.ts',
        ['item.cents, 0', 'item.cents * 2, 0'],
        ['subtotal(items) * (1 - discount)', 'Math.round(subtotal(items))'],
      ),
      { text: 'Once more.' },
    );
    await w.send('Again');
    await w.button('Allow').click();
    await w.answered('Once more.');
    await w.chat.locator('.review .row').click();
    await w.page.locator('.tab.active', { hasText: 'changed by the agent' }).waitFor();
    await w.page.locator('.monaco-diff-editor .line-insert').first().waitFor();
    await w.command('View: Close Editor');
    await eventually(async () => assert.equal(await w.lenses('Revert').count(), 2));
    await w.lenses('Revert').first().click();
    await eventually(async () => assert.equal(await w.lenses('Revert').count(), 1));
    await w.open('cart.ts');
    await w.page.keyboard.press('ControlOrMeta+z');
    await eventually(async () => assert.equal(await w.lenses('Revert').count(), 2));
    await w.page.locator('.view-line', { hasText: 'Math.round' }).click();
    await w.page.keyboard.press('End');
    await w.page.keyboard.type(' // mine');
    await w.button('Revert the changes to src/cart.ts').click();
    await w.page.getByRole('button', { name: 'Revert anyway' }).click();
    await w.page.getByText('src/cart.ts needs saving').first().waitFor();
    await w.command('File: Save All');
    await eventually(() => assert.equal(w.disk('src/cart.ts'), cart));
  });

  story('TypeScript errors come back after an edit, also from other and new files', async () => {
    await w.newConversation();
    await w.open('checkout.ts');
    await w.open('cart.ts');
    await w.setMode('autoEdit');
    await w.model.script(
      edit('src/cart.ts', ['? 0 : 499', "? 'free' : 499"], ['discount = 0', 'discount: number']),
      call('file_write', { path: 'src/tax.ts', content: 'export const rate: string = 19;\n' }),
      { text: 'That broke it.' },
    );
    await w.send('Break it');
    await w.answered('That broke it.');
    assert.match(await w.model.lastMessage(2), /not assignable to type 'number'/);
    assert.match(await w.model.lastMessage(2), /checkout\.ts.*Expected 2 arguments/);
    assert.match(await w.model.lastMessage(3), /not assignable to type 'string'/);
    await undoTurn();
    await w.button('Redo').waitFor();
  });

  story('errors also come from a checker that only publishes, and for files with no tab', async () => {
    await w.open('site.css');
    await w.page.locator('.squiggly-warning').waitFor();
    await w.model.script(edit('site.css', ['color: red;', 'color: ;']), edit('src/closed.ts', ['= 1', '= missing']), {
      text: 'Two more.',
    });
    await w.send('Break more');
    await w.answered('Two more.');
    assert.match(await w.model.lastMessage(2), /property value expected/);
    assert.match(await w.model.lastMessage(3), /Cannot find name 'missing'/);
    assert.match(w.disk('src/closed.ts'), /missing/);
    await undoTurn();
    await eventually(() => assert.equal(w.disk('src/closed.ts'), project['src/closed.ts']));
    await w.open('cart.ts');
  });

  story('a file that nothing checks is not called clean', async () => {
    await w.model.script(call('code_diagnostics', { path: 'notes.txt' }), { text: 'Unknown.' });
    await w.send('Is it clean?');
    await w.answered('Unknown.');
    assert.match(await w.model.lastMessage(2), /No answer yet/);
  });

  story('lookups and a rename are answered by TypeScript', async () => {
    const at = { path: 'src/checkout.ts', line: 3, symbol: 'total' };
    await w.model.script(
      ...['definition', 'references', 'hover'].map((kind) => call('code_lookup', { kind, ...at })),
      call('code_lookup', { kind: 'symbols', path: 'src/cart.ts' }),
      call('code_rename', { path: 'src/cart.ts', line: 15, symbol: 'total', new_name: 'grandTotal' }),
      { text: 'Renamed.' },
    );
    await w.send('Rename total');
    await w.answered('Renamed.');
    assert.match(await w.model.lastMessage(2), /src\/cart\.ts:15/);
    assert.match(await w.model.lastMessage(3), /src\/checkout\.ts:1/);
    assert.match(await w.model.lastMessage(4), /discount\?: number/);
    assert.match(await w.model.lastMessage(5), /function shipping/);
    assert.match(w.disk('src/checkout.ts'), /grandTotal\(\[\]\)/);
    await w.setMode('agent');
  });

  story('a plan ends in Go ahead, and a new mode settles the open question', async () => {
    await w.newConversation();
    await w.setMode('plan');
    await w.model.script({ text: 'I would add a file.' }, call('file_write', { path: 'plan.txt', content: 'made' }), {
      text: 'Added.',
    });
    await w.send('Plan it');
    await w.answered('I would add a file.');
    await w.screenshot('plan');
    await w.button('Go ahead').click();
    await w.button('Deny').waitFor();
    await w.setMode('auto');
    await w.answered('Added.');
    assert.equal(w.disk('plan.txt'), 'made');
    await w.setMode('agent');
  });

  story('the mode and the model follow the commands that are typed', async () => {
    await w.newConversation();
    const mode = w.chat.getByLabel('Mode', { exact: true });
    await w.send('/auto /model custom/other');
    await w.answered('The model is now custom/other.');
    assert.equal(await mode.inputValue(), 'auto');
    await w.button('Model: custom/other').waitFor();
    await mode.selectOption('agent');
    await w.newConversation();
    await w.button('Model: custom/scripted').waitFor();
  });

  story('a hidden question shows as a badge; output is live; a message steers; Stop stops', async () => {
    await w.newConversation();
    await w.button('Keep all').click();
    await w.lenses('Keep').waitFor({ state: 'hidden' });
    execFileSync('mkfifo', [join(w.folder, 'gate')]);
    await w.model.script({
      text: 'Looking.',
      hold: true,
      ...call('shell_run', { command: 'echo waiting $((6 * 7)); cat gate' }),
    });
    await w.send('Wait at the gate');
    await w.chat.getByText('Looking.').waitFor();
    await w.command('View: Show Explorer');
    await w.model.release();
    const badge = w.page.locator('.activitybar .action-item:has([aria-label^="Agent"]) .badge-content', {
      hasText: '1',
    });
    await badge.waitFor();
    await w.status.getByText('approve?').click();
    await w.resizeSideBar(200);
    await w.button('Allow').waitFor();
    await w.screenshot('narrow');
    assert.ok(
      await w.chat.locator('main').evaluate((main) => main.scrollWidth <= main.clientWidth),
      'nothing overflows a narrow view',
    );
    await w.resizeSideBar(430);
    await w.button('Allow').click();
    await badge.waitFor({ state: 'hidden' });
    await w.chat.locator('.tool.running .output', { hasText: 'waiting 42' }).waitFor();
    await w.send('And be brief');
    await w.chat.getByText('Joins at the next step').waitFor();
    await w.screenshot('running');
    await w.model.script({ text: 'Half an ans', hold: true });
    execFileSync('sh', ['-c', 'echo open > gate; rm gate'], { cwd: w.folder, timeout: 10_000 });
    assert.match(await w.model.lastMessage(2), /And be brief/);
    await w.chat.getByText('Half an ans').waitFor();
    await w.button('Stop').click();
    await w.answered('Stopped.');
  });

  story('a failed turn is tried again, and an earlier message is edited', async () => {
    await w.model.script({ status: 401, error: `bad key ${key}` }, { text: 'First try.' }, { text: 'Second try.' });
    await w.send('Say one');
    await w.button('Enter another key').waitFor();
    await w.screenshot('error');
    assert.ok(!(await w.chat.locator('html').innerHTML()).includes(key));
    await w.button('Try again').click();
    await w.answered('First try.');
    await w.button('Edit and send again').click();
    await w.chat.getByLabel('Edit the message').fill('Say two');
    await w.page.keyboard.press('Enter');
    await w.answered('Second try.');
    assert.doesNotMatch((await w.model.request(3)).join(), /Say one|First try/);
    assert.doesNotMatch(await w.chat.locator('main').innerText(), /Say one|First try/);
  });

  story('a mention, the selection and a pasted image go with a message', async () => {
    await w.open('notes.txt');
    await w.page.keyboard.press('Control+a');
    await w.button('Remove Line 1').waitFor();
    await w.input.evaluate((input, base64) => {
      const clipboardData = new DataTransfer();
      clipboardData.items.add(
        new File([Uint8Array.from(atob(base64), (c) => c.charCodeAt(0))], 'a.png', { type: 'image/png' }),
      );
      input.dispatchEvent(new ClipboardEvent('paste', { clipboardData }));
    }, pixel);
    await w.button('Remove Image').waitFor();
    await w.input.fill('Compare with @list');
    await w.chat.getByRole('option', { name: 'my list.txt' }).waitFor();
    await w.screenshot('mention');
    await w.input.press('Tab');
    assert.equal(await w.input.inputValue(), 'Compare with @"my list.txt" ');
    await w.model.script({ text: 'Compared.' });
    await w.input.press('Enter');
    await w.answered('Compared.');
    const sent = await w.model.lastMessage(1);
    for (const part of ['apples and pears', 'milk', 'image/png'])
      assert.ok(sent.includes(part), `${part} is not in ${sent}`);
  });

  story('an answer full of HTML and links does nothing; paths open and code is inserted', async () => {
    const trap = `${w.model.service.url}/trap`;
    const text = [
      `<script>document.body.remove()</script><img src="${trap}" onerror="document.body.remove()"><iframe src="${trap}"></iframe>`,
      `![a picture](${trap}.png) [run](command:workbench.action.terminal.new) [js](javascript:alert(1)) <vscode://settings/a>`,
      'See [the import](src/checkout.ts#L1).',
      '```text\n<b>eggs</b>\n```',
    ];
    await w.model.script({ text: text.join('\n\n') });
    await w.send('<i>Show</i> me');
    await w.answered('eggs');
    const turn = w.chat.locator('.turn').last();
    assert.equal(await turn.locator('script, img, iframe, i, b, [href]:not([href^="http"])').count(), 0);
    assert.match(await turn.innerText(), /<script>[^]*\[run\]\(command:/);
    await w.button('Insert at the cursor').click();
    await w.editorShows(/^<b>eggs<\/b>/);
    await w.command('File: Revert File');
    await turn.getByRole('link', { name: 'the import' }).click();
    await w.page.locator('.tab.active', { hasText: 'checkout.ts' }).waitFor();
  });

  story('an inline edit changes the selection of an untitled document unasked', async () => {
    await w.command('File: New Untitled Text File');
    await w.page.locator('.tab.active', { hasText: 'Untitled-1' }).waitFor();
    await w.page.keyboard.type('quiet words');
    await w.page.keyboard.press('Control+a');
    await w.model.script(edit('untitled:Untitled-1', ['quiet words', 'LOUD WORDS']), { text: 'Done.' });
    await w.page.keyboard.press('Control+Alt+k');
    await w.answer('Edit the selection', 'Shout');
    await w.editorShows(/^LOUD WORDS$/);
    await w.model.request(2);
    await w.lenses('Keep').waitFor();
    await w.screenshot('inline');
    await w.command('View: Revert and Close Editor');
  });

  story('Add to chat mentions the lines in the view', async () => {
    await w.open('my list.txt');
    await w.codeAction('Agent: Add to chat');
    await eventually(async () => assert.match(await w.input.inputValue(), /@"my list.txt":1 $/));
    await w.input.fill('');
  });

  story("the server's code action opens a chat file, and asks in the view", async () => {
    await w.open('notes.txt');
    await w.model.script(call('file_write', { path: 'why.txt', content: 'calcium\n' }), {
      text: 'It is a shopping list.',
    });
    await w.codeAction('Agent: Explain');
    await w.page.locator('.tab.active', { hasText: '.chat.md' }).waitFor();
    await w.button('Allow').click();
    await w.editorShows(/It is a shopping list/);
    assert.equal(w.disk('why.txt'), 'calcium\n');
    await w.chat.locator('.review', { hasText: 'why.txt' }).waitFor();
    await w.lenses('Agent: Stop').waitFor({ state: 'hidden' });
    await w.screenshot('code-action');
  });

  story('a server that dies is started again, with the conversation intact', async () => {
    await w.model.script(call('file_delete', { path: 'why.txt' }), { text: 'Still here.' });
    await w.send('Delete it');
    await w.button('Deny').waitFor();
    const [pid] = w.serverPids();
    assert.ok(pid);
    process.kill(pid, 'SIGKILL');
    await w.button('Deny').waitFor({ state: 'hidden' });
    await eventually(() => assert.ok(w.serverPids().some((other) => other !== pid)));
    await w.chat.getByText('Interrupted, as').waitFor();
    await w.screenshot('restarted');
    await w.send('Are you there?');
    await w.answered('Still here.');
    assert.match((await w.model.request(2)).join(), /Second try/);
  });

  story('a reload loses nothing; conversations are resumed and deleted', async () => {
    await w.command('File: Save All Files');
    await w.model.script({ text: 'Thinking it ov', hold: true });
    await w.send('Think');
    await w.chat.getByText('Thinking it ov').waitFor();
    await w.send('unread steering');
    await w.chat.getByText('Joins at the next step').waitFor();
    await w.input.fill('half a thou');
    await w.reload();
    await w.answered('Still here.');
    await eventually(async () => assert.equal(await w.input.inputValue(), 'half a thou'));
    await w.answered('unread steering');
    await w.model.reset();
    await w.model.script({ text: 'Seen again.' }, { text: 'A summary.' });
    await w.chat.locator('.turn', { hasText: 'Compare with' }).getByLabel('Edit and send again').click();
    await w.page.keyboard.press('Enter');
    await w.answered('Seen again.');
    assert.match(await w.model.lastMessage(1), /image\/png/);
    await w.command('Agent: Compact the Conversation');
    await w.chat.getByText('Compacted the conversation').waitFor();
    await w.model.reset();
    await w.command('Agent: Earlier Conversations');
    await w.pick('What do I need?');
    await w.answered('Swapped.');
    await w.model.script({ text: 'Resumed.' });
    await w.send('Go on');
    await w.answered('Resumed.');
    assert.match((await w.model.request(1)).join(), /Swap the milk/);
    await w.command('Agent: Earlier Conversations');
    const row = w.page.locator('.quick-input-list .monaco-list-row', { hasText: 'What do I need?' });
    await row.hover();
    await row.getByRole('button', { name: 'Delete' }).click();
    await w.page.locator('.monaco-dialog-box').getByRole('button', { name: 'Delete' }).click();
    await w.chat.getByText('What shall we work on?').waitFor();
    await row.waitFor({ state: 'hidden' });
    await w.page.keyboard.press('Escape');
    await w.screenshot('recent');
  });

  story('a server that cannot start names the fix', async () => {
    w.configure({ 'agent-ls.path': join(w.root, 'missing') }, 'Machine');
    await w.chat.getByText(/missing does not exist\. Correct the setting agent-ls\.path/).waitFor();
    await w.screenshot('no-server');
    w.configure({ 'agent-ls.path': '' }, 'Machine');
    await w.button('Model: custom/scripted').waitFor();
  });

  story('a background job is listed, read and stopped', async () => {
    const command = 'echo up at $((6 * 7)); sleep 300';
    await w.model.script(call('shell_run', { command, background: true }), { text: 'It runs.' });
    await w.send('Start it');
    await w.button('Allow').click();
    await w.answered('It runs.');
    await w.command('Agent: Background Jobs');
    await w.pick('job1');
    await w.pick('Show its output');
    await w.page.locator('.view-line', { hasText: 'up at 42' }).waitFor();
    await w.command('Agent: Background Jobs');
    await w.pick('job1');
    await w.pick('Stop it');
    await w.page.locator('.notification-list-item-message', { hasText: 'Stopped job1' }).waitFor();
  });

  story('a lasting allowance is revoked, and a key forgotten', async () => {
    const write = (name: string) => call('file_write', { path: name, content: 'x\n' });
    await w.model.script(write('a.txt'), write('b.txt'), { text: 'Wrote both.' }, write('c.txt'));
    await w.send('Write two');
    await w.button('Always allow').click();
    await w.answered('Wrote both.');
    await w.command('Agent: Revoke Lasting Approvals');
    await w.pick('file_write');
    await w.page.getByRole('button', { name: 'OK', exact: true }).click();
    await w.command('Agent: Revoke Lasting Approvals');
    await w.page.locator('.notification-list-item-message', { hasText: 'Nothing is always allowed' }).waitFor();
    await w.send('And a third');
    await w.button('Deny').click();
    await w.answered('Denied.');
    await w.command('Agent: Forget a Key');
    await w.pick('custom');
    await w.command('Agent: Forget a Key');
    await w.page.locator('.notification-list-item-message', { hasText: 'No key is stored' }).waitFor();
  });

  story('the key is in no file, and the browser asked no other host', () => {
    const holders = (text: string) => spawnSync('grep', ['-rlF', text, w.root], { encoding: 'utf8' }).stdout;
    assert.match(holders('[debug] agent/chat'), /agent-ls\.log/, 'the log is on, and among what is searched');
    assert.equal(holders(key), '');
    // The webview's own files are served by a service worker under a name that ends like this.
    assert.deepEqual(
      [...w.hosts].filter(
        (host) => !['', '127.0.0.1'].includes(host) && !host.endsWith('.vscode-resource.vscode-cdn.net'),
      ),
      [],
    );
  });
});
