import assert from 'node:assert/strict';
import { call, edit } from '../support/model';
import { eventually } from '../support/programs';
import type { Story } from './story';

export function turns(story: Story): void {
  story('Try again goes on from where the turn broke, with its edit, steering and feedback', async (w) => {
    await w.setMode('agent');
    await w.model.script(
      edit('retry.txt', ['one', 'ONE']),
      edit('retry.txt', ['ten', 'TEN']),
      { status: 400, error: 'The provider stumbled' },
      { text: 'Went on.' },
    );
    await w.send('Shout');
    await w.button('Allow').click();
    await w.chat.locator('.question .added', { hasText: 'TEN' }).waitFor();
    await w.send('Be brief');
    await w.chat.getByLabel('Feedback to send with a denial').fill('Leave the last line');
    await w.button('Deny').click();
    await w.button('Try again').click();
    await w.answered('Went on.');
    const sent = (await w.model.request(4)).join();
    for (const part of ['ONE', 'Be brief', 'Leave the last line']) assert.ok(sent.includes(part), part);
    assert.deepEqual(await w.chat.locator('.bubble').allInnerTexts(), ['Shout', 'Be brief']);
    await w.chat.locator('.review', { hasText: 'retry.txt' }).waitFor();
  });

  story('an edited message goes with the selection as it was then', async (w) => {
    await w.open('selection.txt');
    await w.page.keyboard.press('Control+Home');
    await w.page.keyboard.press('Shift+End');
    await w.button('Remove Line 1').waitFor();
    await w.button('Remove selection.txt').click();
    await w.model.script({ text: 'A number.' }, { text: 'Still a number.' });
    await w.send('What is this?');
    await w.answered('A number.');
    await w.editor.click();
    await w.page.keyboard.press('Control+Home');
    await w.page.keyboard.type('zebra\n');
    await w.button('Edit and send again').click();
    await w.chat.locator('.editing .chip', { hasText: 'selection.txt:1' }).waitFor();
    await w.chat.getByLabel('Edit the message').fill('And this?');
    await w.page.keyboard.press('Enter');
    await w.answered('Still a number.');
    assert.match(await w.model.lastMessage(2), /one/);
    assert.doesNotMatch(await w.model.lastMessage(2), /zebra/);
  });

  story('after Stop, the model knows the part of its answer that is on the screen', async (w) => {
    await w.model.script({ text: 'The first half', hold: true }, { text: 'The rest.' });
    await w.send('Explain');
    await w.chat.getByText('The first half').waitFor();
    await w.button('Stop').click();
    await w.answered('Stopped.');
    await w.send('go on');
    await w.answered('The rest.');
    assert.match((await w.model.request(2)).join(), /The first half/);
  });

  story('an attached file goes with a message that steers', async (w) => {
    await w.model.script(
      { text: 'Looking.', hold: true, ...call('file_read', { path: 'src/index.ts' }) },
      { text: 'Seen.' },
    );
    await w.send('Look');
    await w.chat.getByText('Looking.').waitFor();
    await w.open('attached.txt');
    await w.button('Remove attached.txt').waitFor();
    await w.send('This too');
    await w.chat.getByText('Joins at the next step').waitFor();
    await w.model.release();
    await w.answered('Seen.');
    assert.match(await w.model.lastMessage(2), /seven/);
    await w.chat.locator('.answer .user .chip', { hasText: 'attached.txt' }).waitFor();
  });

  story('a reload keeps a removed chip off, an allowance and the review; Continue goes on with the turn', async (w) => {
    const write = (path: string) => call('file_write', { path, content: 'x\n' });
    await w.setMode('agent');
    await w.open('attached.txt');
    await w.button('Remove attached.txt').click();
    await w.model.script(write('first.txt'), { text: 'Now the sec', hold: true }, write('second.txt'), {
      text: 'Both.',
    });
    await w.send('Write two');
    await w.button('Allow in this conversation').click();
    await w.chat.getByText('Now the sec').waitFor();
    await w.reload();
    await w.chat.locator('.review', { hasText: 'first.txt' }).waitFor();
    await w.button('Continue').click();
    await w.answered('Both.');
    assert.equal(w.disk('api/second.txt'), 'x\n');
    await w.page.locator('.tab.active', { hasText: 'attached.txt' }).waitFor();
    assert.equal(await w.chat.locator('.composer .chip').count(), 0);
  });

  story('a refused or failed call shows a line for the user', async (w) => {
    await w.setMode('plan');
    await w.model.script(call('file_read', { path: '../../outside' }), edit('retry.txt', ['two', '2']), {
      text: 'No luck.',
    });
    await w.send('Try');
    await w.answered('No luck.');
    assert.equal(await w.chat.locator('.reason').count(), 2);
    for (const [index, line] of (await w.chat.locator('.tool').all()).entries()) {
      await line.locator('.reason').click();
      await line.locator('.output').waitFor();
      const { results } = JSON.parse(await w.model.lastMessage(index + 2)) as { results: [{ text: string }] };
      const [, advice] = results[0].text.split('. ');
      assert.ok(advice, results[0].text);
      assert.ok(!(await line.innerText()).includes(advice), advice);
    }
    await w.screenshot('failed-calls');
  });

  story('an edit that breaks a closed TypeScript file is not called clean', async (w) => {
    await w.setMode('autoEdit');
    await w.open('price.ts');
    await w.model.script(edit('web/src/price.ts', ['cents: number', 'cents: number, rate: number']), {
      text: 'Changed.',
    });
    await w.send('Add a rate');
    await w.answered('Changed.');
    assert.match(await w.model.lastMessage(2), /page\.ts.*Expected 2 arguments|open files/);
  });

  story('@ tells the two folders apart, and each name resolves', async (w) => {
    await w.input.fill('@index.ts');
    const options = w.chat.getByRole('listbox').getByRole('option');
    await eventually(async () =>
      assert.deepEqual(await options.locator('.folder').allInnerTexts(), ['api/src', 'web/src']),
    );
    await w.screenshot('two-folders');
    await options.last().click();
    await w.input.pressSequentially('@api/src/index.ts compare');
    await w.model.script({ text: 'See `web/src/index.ts:1`.' });
    await w.input.press('Enter');
    await w.answered('See');
    assert.match(await w.model.lastMessage(1), /browser[^]*server/);
    await w.chat.getByRole('link', { name: 'web/src/index.ts:1' }).click();
    await w.editorShows(/browser/);
    await w.codeAction('Agent: Add to chat');
    await eventually(async () => assert.match(await w.input.inputValue(), /^@web\/src\/index\.ts:1/));
  });
}
