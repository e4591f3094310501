import type { ViewState } from '../src/messages';
import { button, h, icon } from './dom';
import { act } from './host';

const icons = {
  'needs you': 'bell-dot',
  working: 'loading codicon-modifier-spin',
  failed: 'error',
  finished: 'check',
};

/** Reports whether a conversation is at work behind the one on the screen. */
export function isElsewhere({ active, conversationId: shown }: ViewState, id?: string): id is string {
  return Boolean(id) && id !== shown && active.some(({ conversationId }) => conversationId === id);
}

/** A row for each conversation that works, asks or has ended out of sight. */
export function drawElsewhere(state: ViewState): HTMLElement[] {
  return state.active.flatMap(({ conversationId: id, title, running, failed }) => {
    if (!isElsewhere(state, id)) return [];
    const asks = state.questions.some(({ conversationId }) => conversationId === id);
    const status = asks ? 'needs you' : running ? 'working' : failed ? 'failed' : 'finished';
    return button(
      { class: 'row', title },
      () => act('open', id),
      icon(icons[status]),
      h('span', 'label', title),
      h('span', 'note', status),
    );
  });
}
