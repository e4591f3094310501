// VS Code's own figure for the extension: loading its code, and its activate().

import { test } from 'node:test';
import { unless } from './support/programs';
import { project } from './support/project';
import { Workbench } from './support/workbench';

const starts = 5;

test('activation', { skip: unless('go', 'code-server', 'chromium') }, async (t) => {
  const w = new Workbench();
  t.after(() => w.stop());
  await w.start(project);
  await w.ready();
  const times = [];
  for (let i = 0; i < starts; i++) {
    if (i > 0) await w.reload();
    await w.command('Developer: Show Running Extensions');
    const figure = await w.page
      .locator('.runtime-extensions-editor .extension', { hasText: 'agent-ls' })
      .getByText(/Activation: \d+ms/)
      .innerText();
    times.push(Number(/\d+/.exec(figure)?.[0]));
    await w.command('View: Close All Editors');
  }
  t.diagnostic(`${times.join(', ')} ms; median ${times.toSorted((a, b) => a - b)[starts >> 1]} ms`);
});
