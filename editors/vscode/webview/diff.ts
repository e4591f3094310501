import { count, parseDiff, visible } from '../src/text';
import { h } from './dom';

const maxLines = 400;
const signs = { added: '+', removed: '-', context: ' ', gap: '⋯' };

export function drawDiff(diff: string): HTMLElement | undefined {
  const lines = parseDiff(diff);
  if (lines.length === 0) return undefined;
  const rows = lines
    .slice(0, maxLines)
    .map(({ kind, text }) => h('div', kind, h('span', 'sign', signs[kind]), h('span', {}, visible(text))));
  const rest =
    lines.length > maxLines && h('div', 'gap', `${count(lines.length - maxLines, 'more line')} in the diff editor`);
  return h('div', { class: 'diff', tabindex: '0', role: 'group', 'aria-label': 'Diff' }, ...rows, rest);
}

export function drawStat({ added, removed }: { added: number; removed: number }): HTMLElement {
  return h(
    'span',
    { class: 'stat', role: 'img', 'aria-label': `${added} added, ${removed} removed` },
    added > 0 && h('span', 'plus', `+${added}`),
    removed > 0 && h('span', 'minus', `−${removed}`),
  );
}
