import assert from 'node:assert/strict';
import { startKeyedProvider } from '../support/keyed';
import type { Workbench } from '../support/workbench';
import type { Story } from './story';

async function addServer(w: Workbench, url: string, key: string): Promise<void> {
  await w.command('Agent: Set Up a Provider');
  await w.page.locator('.quick-input-box input[placeholder^="Where"]').fill('Another');
  await w.pick('Another server');
  await w.answer('address', `${url}/v1`);
  await w.answer('API key', key);
  await w.pick('scripted');
}

async function chooseModel(w: Workbench, id: string): Promise<void> {
  await w.chat.locator('.model').click();
  await w.pick(id);
  await w.button(`Model: ${id}`).waitFor();
}

export function providers(story: Story): void {
  story('two other servers both remain; after a refused key, one button leads to a working chat', async (w) => {
    const key = { valid: 'sk-the-first-key' };
    const keyed = await startKeyedProvider(w.model.service.url, key);
    try {
      await addServer(w, keyed.url, key.valid);
      await w.button('Model: custom/scripted').waitFor();
      await addServer(w, w.model.service.url, '');
      await w.button('Model: custom-2/scripted').waitFor();
      await chooseModel(w, 'custom/scripted');

      key.valid = 'sk-the-second-key';
      await w.model.script({ text: 'Let in.' });
      await w.send('Knock');
      await w.button('Enter another key').waitFor();
      await w.screenshot('refused-key');
      await w.button('Enter another key').click();
      await w.answer('API key', 'sk-a-wrong-key');
      await w.dialog.getByText('The provider refused the key.').waitFor();
      assert.equal(await w.dialog.getByText('Use It Anyway').count(), 0);
      await w.confirm('Try Again');
      await w.answer('API key', key.valid);
      await w.answered('Let in.');
      await chooseModel(w, 'test/scripted');
    } finally {
      await keyed.stop();
    }
  });

  story('Open Settings shows ours in a remote window', async (w) => {
    await w.command('Agent: Open Settings');
    await w.page.locator('.settings-editor [data-key="agent-ls.model"]').waitFor();
    await w.screenshot('settings');
    await w.page.keyboard.press('Escape');
  });
}
