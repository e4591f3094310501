import type { Failure, ViewState } from '../src/messages';
import { ago } from '../src/text';
import { button, h, icon } from './dom';
import { act } from './host';
import { drawNotice } from './turn';

const starters = [
  ['book', 'Explain how this project is organised'],
  ['bug', 'Find and fix the errors in this file'],
  ['beaker', 'Write tests for this file'],
] as const;

const hero = (title: string, text: string) => h('div', 'hero', icon('sparkle'), h('h1', {}, title), h('p', {}, text));

/** What an empty conversation shows: the first run, or some ways to begin. */
export function drawWelcome({ model, providers, recent }: ViewState, suggest: (message: string) => void): HTMLElement {
  if (model === '') {
    return h(
      'div',
      'welcome',
      hero(
        'Connect a model',
        'Use your own key, or a server on your machine. Your code goes only to the provider that you choose.',
      ),
      h(
        'div',
        'choices',
        ...providers.map(({ name, label }) =>
          button('row choice', () => act('run', 'setUp', name), h('span', 'label', label), icon('chevron-right')),
        ),
        button(
          'row choice',
          () => act('run', 'setUp'),
          h('span', 'label', 'Another provider or server…'),
          icon('chevron-right'),
        ),
      ),
    );
  }
  return h(
    'div',
    'welcome',
    hero(
      'What shall we work on?',
      'The agent reads your code, unsaved changes included. You review its edits, and can undo them.',
    ),
    h(
      'div',
      'choices',
      ...starters.map(([name, message]) =>
        button('row choice', () => suggest(message), icon(name), h('span', 'label', message)),
      ),
    ),
    recent.length > 0 &&
      h(
        'nav',
        { 'aria-label': 'Recent conversations' },
        h(
          'h2',
          {},
          'Recent',
          button('link', () => act('run', 'history'), 'Show all'),
        ),
        ...recent.map(({ conversationId, title, updatedAt, running }) =>
          button(
            { class: 'row', title },
            () => act('open', conversationId),
            h('span', 'label', title),
            h('span', 'note', running ? 'running' : ago(updatedAt)),
          ),
        ),
      ),
  );
}

export function drawFailure({ message, fix }: Failure): HTMLElement {
  const notice = drawNotice(
    'error',
    message,
    fix === 'setUp' && button('primary', () => act('run', 'setUp'), 'Set up a provider'),
    fix === 'restart' && button('primary', () => act('run', 'restart'), 'Restart'),
    fix === 'restart' && button('secondary', () => act('run', 'openSettings'), 'Settings'),
    fix === 'restart' && button('secondary', () => act('run', 'showLog'), 'Log'),
  );
  notice.role = 'alert';
  return notice;
}
