import assert from 'node:assert/strict';
import { eventually } from '../support/programs';
import type { Workbench } from '../support/workbench';
import type { Story } from './story';

/** Opens a file with completion on, and puts the cursor at the end of its first line. */
async function withCompletion(w: Workbench, name: string, answers: Record<string, string>, tell: () => Promise<void>) {
  const ghost = w.page.locator('.ghost-text-decoration');
  const provider = { base_url: `${w.model.service.url}/v1`, fim: 'llama.cpp' };
  await w.model.suggest({ ...answers, ready: '!' });
  w.configure({ 'agent-ls.completion.model': 'test/filler', 'agent-ls.providers': { test: provider } }, 'Machine');
  try {
    await w.open(name);
    // Nothing shows when VS Code has read its settings, but for a first suggestion.
    await eventually(async () => {
      await w.page.keyboard.press('Control+Home');
      await w.page.keyboard.press('Shift+End');
      await w.page.keyboard.type('ready');
      await ghost.first().waitFor({ timeout: 3000 });
    }, 60_000);
    await w.page.keyboard.press('Shift+Home');
    await tell();
  } finally {
    w.configure({ 'agent-ls.completion.model': '' }, 'Machine');
  }
}

export function suggestions(story: Story): void {
  story('a suggestion is typed through, and accepted by word, by line and whole', async (w) => {
    const { keyboard } = w.page;
    const saved = async (want: string) => {
      await keyboard.press('Control+s');
      await eventually(() => assert.equal(w.disk('api/suggested.txt'), want));
    };
    await withCompletion(w, 'suggested.txt', { '😀=': 'alpha beta gamma\nsecond\n\tthird' }, async () => {
      await keyboard.insertText('😀');
      await keyboard.type('=');
      await w.editorShows(/=alpha beta gamma/);
      const asked = await w.model.infills();
      await keyboard.type('al');
      await w.editorShows(/=alpha beta gamma/);
      await keyboard.press('Control+ArrowRight');
      await saved('😀=alpha\r\n\tend\r\n');
      await keyboard.press('Control+ArrowDown');
      await saved('😀=alpha beta gamma\r\n\r\n\tend\r\n');
      assert.deepEqual(await w.model.infills(), asked);
      await keyboard.press('Tab');
      await saved('😀=alpha beta gamma\r\nsecond\r\n\tthird\r\n\tend\r\n');
    });
  });

  story('suggestions are switched off for a file or a language', async (w) => {
    const toggle = async (what: string, said: string) => {
      await w.command(`Agent: Toggle Completion for This ${what}`);
      await w.toast(`Completion is ${said}.`).waitFor();
      await w.command('Notifications: Clear All Notifications');
    };
    const typeAndAsk = async (text: string) => {
      await w.page.keyboard.type(text);
      await w.command('Trigger Inline Suggestion');
    };
    await withCompletion(w, 'switched.txt', { '=': 'suggested' }, async () => {
      await toggle('File', 'off for this file');
      await typeAndAsk('a=');
      await toggle('File', 'on for this file');
      await typeAndAsk('b=');
      await w.editorShows(/b=suggested/);
      await toggle('Language', 'off for plaintext');
      await typeAndAsk('c=');
      await toggle('Language', 'on for plaintext');
      await typeAndAsk('d=');
      await w.editorShows(/d=suggested/);
      const asked = (await w.model.infills()).filter((prefix) => prefix.endsWith('='));
      assert.deepEqual([...new Set(asked)], ['a=b=', 'a=b=c=d=']);
    });
  });
}
