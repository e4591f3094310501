import type { ChangedFiles } from '../src/messages';
import type { ReviewFile } from '../src/protocol';
import { count } from '../src/text';
import { drawStat } from './diff';
import { button, h, icon, iconButton, refill } from './dom';
import { act, ask } from './host';

const icons = { create: 'diff-added', edit: 'diff-modified', move: 'diff-renamed', delete: 'diff-removed' };

/** Every file with changes that are neither kept nor reverted, whichever turn or conversation made them. */
export function drawReview({ files, more = 0 }: ChangedFiles): HTMLElement | undefined {
  if (files.length === 0) return undefined;
  const total = files.reduce((sum, file) => sum + (file.files ?? 1), more);
  const rows = files.map((file) =>
    drawFile(
      file,
      () => act('showUnreviewed', file.uri),
      iconButton('check', `Keep the changes to ${file.name}`, () => act('keep', file.uri)),
      iconButton('discard', `Revert the changes to ${file.name}`, () => act('revert', file.uri)),
    ),
  );
  return h(
    'section',
    { class: 'card list review', 'aria-label': 'Changes to review' },
    h(
      'header',
      {},
      h('span', 'label', `${count(total, 'file')} to review`),
      button('primary small', () => act('keep'), 'Keep all'),
      button('secondary small', () => act('revert'), 'Revert all'),
    ),
    h('ul', {}, ...rows),
  );
}

/** What one turn changed, kept or not. The server is asked for it only while it is unfolded. */
export class TurnChanges {
  private readonly body = h('div', 'fold-body');
  readonly element = h(
    'details',
    { class: 'fold turn-changes', hidden: 'hidden' },
    h('summary', {}, icon('diff'), h('span', 'label', 'Changes of this turn'), icon('chevron-right chevron')),
    this.body,
  );

  constructor(private readonly turnId: string) {
    this.element.addEventListener('toggle', () => void this.refresh());
  }

  async refresh(): Promise<void> {
    if (!this.element.open) return;
    const { turnId } = this;
    const { files, more } = await ask('listChanges', turnId);
    const rows = files.map((file) => drawFile(file, () => act('showChange', turnId, file.uri)));
    const isUndone = files.length === 0;
    refill(
      this.body,
      isUndone ? h('span', 'note', 'They are undone.') : h('ul', 'files', ...rows),
      more ? h('span', 'note', `and ${count(more, 'more file')}`) : undefined,
      h(
        'div',
        'buttons',
        button('secondary small', () => act(isUndone ? 'redoTurn' : 'undoTurn', turnId), isUndone ? 'Redo' : 'Undo'),
      ),
    );
  }
}

function drawFile(file: ReviewFile, show: () => void, ...actions: HTMLElement[]): HTMLElement {
  const slash = file.name.lastIndexOf('/');
  const open = button(
    { class: 'row', title: `Show the changes to ${file.name}` },
    show,
    icon(`${icons[file.kind]} kind-${file.kind}`),
    h('span', 'label', file.name.slice(slash + 1), slash > 0 && h('span', 'folder', file.name.slice(0, slash))),
    file.observed === true && h('span', 'folder', 'observed'),
    file.files ? h('span', 'folder', count(file.files, 'file')) : drawStat(file),
  );
  return h('li', {}, open, ...actions);
}
