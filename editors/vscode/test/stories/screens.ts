import assert from 'node:assert/strict';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { call, edit } from '../support/model';
import { eventually } from '../support/programs';
import type { Story } from './story';

export function screens(story: Story): void {
  // It comes first, as a workspace in which a mode was chosen is not offered Auto.
  story('the first question offers Auto, which the workspace remembers; the cost and the effort show', async (w) => {
    await w.open('cart.ts');
    await w.chat.getByLabel('Reasoning effort').selectOption('high');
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
      {
        text: 'Both are fixed in `api/src/cart.ts:8`. Three mugs at 10% off now come to:\n\n```ts\nconst mug = { name: "Mug", cents: 1299 };\ntotal([{ ...mug, quantity: 3 }], 0.1); // 4006\n```',
      },
    );
    await w.send('Totals are wrong when I order several of one item. Can you fix that?');
    await w.button('Switch to Auto').waitFor();
    await w.screenshotThemes('question');
    await w.button('Switch to Auto').click();
    await w.answered('Both are fixed');
    assert.match(await w.chat.locator('.turn-footer').innerText(), /test\/scripted · high · \$0\.\d*[1-9]/);
    assert.match(await w.chat.locator('.cost').innerText(), /^\$0\.\d*[1-9]/);
    await w.lenses('Revert').nth(1).waitFor();
    await w.screenshotThemes('review');
    await w.newConversation();
    await w.command('Agent: Restart the Server');
    await w.ready();
    await eventually(async () => assert.equal(await w.chat.getByLabel('Mode', { exact: true }).inputValue(), 'auto'));
  });

  story('commands and skills are completed after a slash', async (w) => {
    await w.input.fill('/');
    await w.chat.getByRole('option', { name: '/change-prices' }).waitFor();
    await w.screenshotThemes('commands');
    await w.input.fill('/changel');
    await w.chat.getByRole('option', { name: '/change-prices' }).waitFor({ state: 'hidden' });
    await w.input.press('Enter');
    assert.equal(await w.input.inputValue(), '/changelog ');
    await w.model.script({ text: 'Noted.' });
    await w.input.pressSequentially('the rounding');
    await w.input.press('Enter');
    await w.answered('Noted.');
    assert.match(await w.model.lastMessage(1), /Note the rounding briefly/);
  });

  story('a job shows its port, its output and Stop', async (w) => {
    await w.setMode('agent');
    const command = `node -e "http.createServer().listen(0, '127.0.0.1', () => console.log('up at', 6 * 7)); setInterval(() => fs.existsSync('knock') && console.log('knocked'), 100)"`;
    await w.model.script(call('shell_run', { command, background: true }), { text: 'The server runs.' });
    await w.send('Start the server');
    await w.button('Allow').click();
    await w.answered('The server runs.');
    const jobs = w.chat.getByRole('region', { name: 'Background jobs' });
    await jobs.getByTitle(/^Open port \d+/).waitFor();
    await jobs.getByTitle('Show the output').click();
    await w.editorShows(/up at 42/);
    await w.page.locator('.tab.active', { hasText: 'job1.log' }).waitFor();
    assert.equal(await w.chat.locator('.composer .chip').count(), 0);
    await w.screenshotThemes('jobs');
    writeFileSync(join(w.folder, 'api/knock'), '');
    await w.editorShows(/knocked/);
    await jobs.getByLabel(/^Stop job/).click();
    await jobs.waitFor({ state: 'hidden' });
  });

  story('a conversation works on behind another, with a sign when it asks and when it ends', async (w) => {
    await w.setMode('agent');
    await w.model.script(
      { text: 'Writing.', hold: true, ...call('file_write', { path: 'NOTES.md', content: 'Prices are in cents.\n' }) },
      { text: 'Shipping is free from 50 dollars, and costs 4.99 below that.' },
      { text: 'Written.', hold: true },
    );
    await w.send('Write down how prices are stored');
    await w.chat.getByText('Writing.').waitFor();
    await w.newConversation();
    const other = w.chat.getByRole('navigation', { name: 'Other conversations' });
    await other.getByText('working').waitFor();
    await w.send('When is shipping free?');
    await w.answered('Shipping is free');
    await w.model.release();
    await other.getByText('needs you').waitFor();
    assert.equal(await w.chat.locator('.question').count(), 0);
    await w.screenshotThemes('conversations');
    await other.getByRole('button').click();
    await w.button('Allow').click();
    await w.chat.getByText('Written.').waitFor();
    await w.newConversation();
    await w.model.release();
    await w.status.getByText('finished').waitFor();
    await other.getByText('finished').click();
    await w.answered('Written.');
    await w.ready();
  });

  story('a turn that ends while the view is hidden leaves a sign', async (w) => {
    await w.model.script({ text: 'Soon.', hold: true });
    await w.send('Take your time');
    await w.chat.getByText('Soon.').waitFor();
    await w.command('View: Show Explorer');
    // The command returns before the view is hidden, and a turn that ends in sight leaves no sign.
    await w.page.locator('.explorer-folders-view').waitFor();
    await w.open('cart.ts');
    await w.model.release();
    await w.status.getByText('finished').click();
    await w.ready();
  });
}
