import type { ChangedFile, TurnReview } from '../src/messages';
import { count } from '../src/text';
import { drawStat } from './diff';
import { button, h, icon, iconButton } from './dom';
import { act } from './host';

const icons = { create: 'diff-added', edit: 'diff-modified', move: 'diff-renamed', delete: 'diff-removed' };

/** A turn's changed files, to open, keep or undo. */
export function drawChanges({ turnId, files, more = 0, reviewed }: TurnReview, elsewhere: boolean): HTMLElement {
  const card = (...children: (HTMLElement | false)[]) =>
    h('section', { class: 'card changes', 'aria-label': 'Changed files' }, ...children);
  if (files.length === 0) {
    return card(
      h(
        'header',
        {},
        h('span', 'label', 'Changes undone'),
        button('secondary small', () => act('redo', { turnId }), 'Redo'),
      ),
    );
  }
  const total = files.reduce((sum, file) => sum + (file.files ?? 1), more);
  const header = h(
    'header',
    {},
    h('span', 'label', elsewhere ? 'From an action' : `${count(total, 'file')} changed`),
    !reviewed && button('primary small', () => act('keep', { turnId }), 'Keep'),
    button('secondary small', () => act('undo', { turnId }), 'Undo'),
  );
  return card(header, h('ul', {}, ...files.map((file) => drawFile(turnId, file))));
}

function drawFile(turnId: string, file: ChangedFile): HTMLElement {
  const slash = file.name.lastIndexOf('/');
  const open = button(
    { class: 'row', title: `Show the changes to ${file.name}` },
    () => act('showChange', turnId, file.uri),
    icon(`${icons[file.kind]} kind-${file.kind}`),
    h('span', 'label', file.name.slice(slash + 1), slash > 0 && h('span', 'folder', file.name.slice(0, slash))),
    file.observed === true && h('span', 'folder', 'observed'),
    file.files ? h('span', 'folder', count(file.files, 'file')) : drawStat(file),
  );
  return h(
    'li',
    {},
    open,
    iconButton('discard', `Undo the changes to ${file.name}`, () => act('undo', { turnId, uris: [file.uri] })),
  );
}
