import assert from 'node:assert/strict';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { call, edit } from '../support/model';
import { eventually } from '../support/programs';
import type { Story } from './story';

export function review(story: Story): void {
  story('unreviewed changes outlast an edited message and a new conversation', async (w) => {
    await w.setMode('autoEdit');
    await w.open('pending.txt');
    await w.model.script(edit('pending.txt', ['one', 'ONE']), { text: 'Changed.' }, { text: 'Nothing to do.' });
    await w.send('Change it');
    await w.answered('Changed.');
    await w.button('Edit and send again').click();
    await w.page.keyboard.press('Enter');
    await w.answered('Nothing to do.');
    await w.newConversation();
    await w.lenses('Keep').waitFor();
    await w.button('Revert all').click();
    await w.dialog.getByText('Restore api/pending.txt').waitFor();
    await w.confirm('Revert');
    await w.editorShows(/^one/);
    await w.chat.locator('.review').waitFor({ state: 'hidden' });
  });

  story('a hunk is reverted while the turn goes on, and the model is told', async (w) => {
    await w.setMode('autoEdit');
    await w.open('running.txt');
    await w.model.script(
      edit('running.txt', ['one', 'ONE'], ['ten', 'TEN']),
      { text: 'Checking.', hold: true, ...call('file_read', { path: 'src/index.ts' }) },
      { text: 'Noted.' },
    );
    await w.send('Shout');
    await w.chat.getByText('Checking.').waitFor();
    await w.lenses('Revert').first().click();
    await w.editorShows(/^one[^]*TEN/);
    await w.model.release();
    await w.answered('Noted.');
    assert.match((await w.model.request(3)).slice(-2).join(), /(revert|undid|undone).*running\.txt/i);
  });

  story("a turn's diff leaves out later typing and later turns", async (w) => {
    await w.setMode('autoEdit');
    await w.open('diff.txt');
    await w.model.script(edit('diff.txt', ['one', 'FIRST']), { text: 'One.' }, edit('diff.txt', ['five', 'SECOND']), {
      text: 'Two.',
    });
    await w.send('First');
    await w.answered('One.');
    await w.send('Second');
    await w.answered('Two.');
    await w.editor.click();
    await w.page.keyboard.press('Control+End');
    await w.page.keyboard.type('MINE');
    await (await w.turnChanges(0)).locator('.row').click();
    await w.page.locator('.tab.active', { hasText: 'changed in this turn' }).waitFor();
    const diff = w.page.locator('.monaco-diff-editor');
    await diff.getByText('FIRST').first().waitFor();
    assert.doesNotMatch(await diff.innerText(), /SECOND|MINE/);
  });

  story('an inline edit of two calls is one Ctrl+Z, is saved, and shows its remark', async (w) => {
    await w.open('inline.txt');
    await w.page.keyboard.press('Control+a');
    await w.model.script(edit('inline.txt', ['one', 'ONE']), edit('inline.txt', ['ten', 'TEN']), {
      text: 'Mind that [callers](command:x) expect lower case.',
    });
    await w.page.keyboard.press('Control+Alt+k');
    await w.answer('Edit the selection', 'Shout');
    await w.toast('expect lower case').waitFor();
    assert.equal(await w.toast('expect lower case').locator('a').count(), 0);
    assert.match(w.disk('api/inline.txt'), /^ONE[^]*TEN/);
    await w.editor.click();
    await w.page.keyboard.press('Control+z');
    await w.editorShows(/^one[^]*ten/);
  });

  story('Undo lists what it will do, and offers Revert anyway', async (w) => {
    await w.setMode('autoEdit');
    await w.open('undone.txt');
    await w.model.script(edit('undone.txt', ['one', 'ONE']), call('file_write', { path: 'made.txt', content: 'x\n' }), {
      text: 'Did both.',
    });
    await w.send('Do two things');
    await w.answered('Did both.');
    await w.editor.click();
    await w.page.keyboard.press('Control+Home');
    await w.page.keyboard.press('ArrowRight');
    await w.page.keyboard.type('-');
    await (await w.turnChanges()).getByRole('button', { name: 'Undo', exact: true }).click();
    await w.dialog.getByText(/undone\.txt[^]*Delete api\/made\.txt/).waitFor();
    assert.equal(w.disk('api/made.txt'), 'x\n');
    await w.screenshotThemes('undo');
    await w.confirm('Revert anyway');
    await w.editorShows(/^one\n/);
    await w.button('Redo').waitFor();
    assert.ok(!existsSync(join(w.folder, 'api/made.txt')));
  });

  story('going back to a message restores its files, and offers it again with its attachments', async (w) => {
    await w.setMode('autoEdit');
    await w.model.script(
      { text: 'Hello.' },
      edit('rewind.txt', ['one', 'ONE']),
      { text: 'One.' },
      edit('rewind.txt', ['ten', 'TEN']),
      { text: 'Two.' },
      { text: 'Afresh.' },
    );
    await w.send('Greet');
    await w.answered('Hello.');
    await w.open('attached.txt');
    await w.button('Remove attached.txt').waitFor();
    await w.send('First');
    await w.answered('One.');
    await w.button('Remove attached.txt').click();
    await w.send('Second');
    await w.answered('Two.');
    await w.chat.getByLabel('Go back to before this message').nth(1).click();
    await w.dialog.getByText('Go back 2 messages?').waitFor();
    await w.screenshot('rewind');
    await w.confirm('Go Back');
    await eventually(async () => assert.equal(await w.input.inputValue(), 'First'));
    await w.chat.locator('.composer .chip', { hasText: 'attached.txt (as before)' }).waitFor();
    assert.match(w.disk('api/rewind.txt'), /^one[^]*ten/);
    assert.deepEqual(await w.chat.locator('.bubble').allInnerTexts(), ['Greet']);
    await w.send('First, but better');
    await w.answered('Afresh.');
    assert.match(await w.model.lastMessage(6), /seven/);
    assert.doesNotMatch((await w.model.request(6)).join(), /Second/);
  });
}
