import type { ShellJob } from '../src/protocol';
import { visible } from '../src/text';
import { button, h, icon, iconButton } from './dom';
import { act } from './host';

/** The commands that run in the background, each with its output, its ports and Stop. */
export function drawJobs(jobs: ShellJob[]): HTMLElement | undefined {
  if (jobs.length === 0) return undefined;
  return h('section', { class: 'card list jobs', 'aria-label': 'Background jobs' }, h('ul', {}, ...jobs.map(drawJob)));
}

function drawJob({ id, command, ports }: ShellJob): HTMLElement {
  return h(
    'li',
    {},
    button(
      { class: 'row', title: `Show the output of ${id}` },
      () => act('showJobOutput', id),
      icon('terminal'),
      h('span', 'label', visible(command)),
    ),
    ...ports.map((port) =>
      button(
        { class: 'chip', title: `Open port ${port} in the browser` },
        () => act('openJobPort', id, port),
        icon('globe'),
        String(port),
      ),
    ),
    iconButton('debug-stop', `Stop ${id}`, () => act('stopJob', id)),
  );
}
