import { count, parseDiff, visible, type DiffLine } from '../src/text';
import { h } from './dom';
import { highlight } from './highlight';

const maxLines = 400;
const signs = { added: '+', removed: '-', context: ' ', gap: '⋯' };

/** A side bar has room for one line of context. `name` is the file's, and gives the language. */
export function drawDiff(diff: string, name: string): HTMLElement | undefined {
  const all = parseDiff(diff);
  const isChange = (line?: DiffLine) => line?.kind === 'added' || line?.kind === 'removed';
  const lines = all
    .map((line, i): DiffLine => ([all[i - 1], line, all[i + 1]].some(isChange) ? line : { kind: 'gap', text: '' }))
    .filter((line, i, near) => line.kind !== 'gap' || (i > 0 && near[i - 1]?.kind !== 'gap'));
  if (lines.at(-1)?.kind === 'gap') lines.pop();
  if (lines.length === 0) return undefined;
  const language = name.slice(name.lastIndexOf('.') + 1);
  const rows = lines.slice(0, maxLines).map((line) => drawLine(line, language));
  const rest =
    lines.length > maxLines && h('div', 'gap', `${count(lines.length - maxLines, 'more line')} in the diff editor`);
  return h('div', { class: 'diff', tabindex: '0', role: 'group', 'aria-label': 'Diff' }, ...rows, rest);
}

function drawLine({ kind, text }: DiffLine, language: string): HTMLElement {
  const code = h('span', {}, visible(text));
  const html = highlight(visible(text), language);
  if (html) code.innerHTML = html;
  return h('div', kind, h('span', 'sign', signs[kind]), code);
}

export function drawStat({ added, removed }: { added: number; removed: number }): HTMLElement | undefined {
  if (added + removed === 0) return undefined;
  return h(
    'span',
    { class: 'stat', role: 'img', 'aria-label': `${added} added, ${removed} removed` },
    added > 0 && h('span', 'plus', `+${added}`),
    removed > 0 && h('span', 'minus', `−${removed}`),
  );
}
