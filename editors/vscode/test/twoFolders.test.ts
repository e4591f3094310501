// One window with two folders serves these stories. Each stands alone, so one can be run by its name.

import { after, before, describe, test } from 'node:test';
import { providers } from './stories/providers';
import { review } from './stories/review';
import { screens } from './stories/screens';
import type { Story } from './stories/story';
import { suggestions } from './stories/suggestions';
import { turns } from './stories/turns';
import { unless } from './support/programs';
import { twoFolders } from './support/project';
import { Workbench } from './support/workbench';

describe('in a window with two folders', { skip: unless('go', 'code-server', 'chromium', 'bwrap') }, () => {
  let w: Workbench;
  before(async () => {
    await (w = new Workbench()).start(twoFolders, { folders: ['api', 'web'], sandbox: true });
    await w.ready();
    const model = { input_price: 3, output_price: 15, reasoning_effort: 'medium' };
    const settings = {
      'agent-ls.model': 'test/scripted',
      'agent-ls.providers': { test: { base_url: `${w.model.service.url}/v1` } },
      'agent-ls.settings': { models: { 'test/scripted': model } },
    };
    w.configure(settings, 'Machine');
    await w.status.click();
    await w.button('Model: test/scripted').waitFor();
    await w.resizeSideBar(430);
  });
  after(() => w.stop());

  const story: Story = (name, tell) =>
    void test(name, async () => {
      try {
        await tell(w);
      } catch (error) {
        await w.screenshot(`failure-${name.slice(0, 30).replace(/\W+/g, '-')}`);
        await w.page.keyboard.press('Escape');
        throw error;
      } finally {
        await w.tidy();
      }
    });
  for (const stories of [screens, turns, review, providers, suggestions]) stories(story);
});
