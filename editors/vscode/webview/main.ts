import type { ToView, ViewState } from '../src/messages';
import type { AgentEvent } from '../src/protocol';
import { Composer } from './composer';
import { announce, announcer, button, fill, h, icon, submits } from './dom';
import { act } from './host';
import { handleProse } from './prose';
import { Questions } from './questions';
import { Scroller } from './scroller';
import { Transcript } from './transcript';
import { drawFailure, drawWelcome } from './welcome';

const maxAnnouncedChars = 4000;

const transcript = new Transcript();
const questions = new Questions(
  () => composer.focus(),
  (feedback) => composer.add(feedback),
);
const welcome = h('div', 'welcome-place');
const working = h('div', 'working', icon('loading codicon-modifier-spin'), 'Working…');
const activity = h('div');
const failure = h('div');
const scroller = new Scroller(h('div', 'content', welcome, transcript.element, questions.element, activity, failure));
const composer: Composer = new Composer(() => scroller.follow());
let state: ViewState | undefined;

function showState(change: Partial<ViewState>): void {
  // The first state that the extension sends is whole.
  state = { ...state, ...change } as ViewState;
  const changed = (...keys: (keyof ViewState)[]) => keys.some((key) => key in change);
  if (changed('activeFile')) composer.attachments.setFile(state.activeFile);
  if (changed('mode', 'defaultMode', 'model', 'running', 'failure')) composer.show(state);
  if (changed('reviews')) transcript.showReviews(state.reviews);
  if (changed('failure')) fill(failure, state.failure && drawFailure(state.failure));
  if (changed('model', 'recent', 'running', 'questions', 'failure')) showWelcome();
  if (changed('running', 'queued', 'questions')) {
    const queued = state.queued.map((message) =>
      h('div', 'user queued', h('div', 'bubble', message), h('span', 'hint', 'Joins at the next step')),
    );
    fill(activity, working, ...queued);
    showWorking();
    questions.show(state.questions);
    if (change.questions?.length) scroller.follow();
  }
}

function showWelcome(): void {
  const suggest = (message: string) => {
    composer.add(message);
    composer.focus();
  };
  const busy = transcript.latest || state?.running || state?.questions.length || state?.failure?.fix === 'restart';
  fill(welcome, !busy && typeof state?.model === 'string' && drawWelcome(state, suggest));
}

/** A running call and a question each show that much themselves. */
function showWorking(): void {
  working.hidden = !state?.running || state.questions.length > 0 || Boolean(transcript.latest?.hasRunningCall);
}

function showEvents(events: AgentEvent[]): void {
  transcript.add(events);
  composer.showUsage(transcript.usage);
  showWorking();
}

function receive(message: ToView): void {
  switch (message.type) {
    case 'state':
      return showState(message.state);
    case 'transcript':
      // The keyboard would be left nowhere, as after sending an edited message.
      if (document.hasFocus() && transcript.element.querySelector('button:focus')) composer.focus();
      transcript.clear();
      showEvents(message.events);
      transcript.showReviews(state?.reviews ?? []);
      showWelcome();
      return scroller.follow();
    case 'events':
      showEvents(message.events);
      for (const event of message.events) {
        if (event.type === 'done')
          announce(event.message ?? (transcript.latest?.text.slice(-maxAnnouncedChars) || 'The turn has ended.'));
      }
      return;
    case 'addToDraft':
      return composer.add(message.text, message.images);
    case 'paths':
      return composer.mentions.offer(message.query, message.paths);
    case 'keyRefused':
      return transcript.latest?.offer(button('primary', () => act('run', 'setUp'), 'Enter another key'));
    case 'focus':
      return composer.focus();
  }
}

document.body.append(scroller.element, composer.element, announcer);
handleProse(transcript.element);
// One press of Enter often moves the focus. Held down, it would go on to send the draft or press another button.
window.addEventListener(
  'keydown',
  (event) => {
    if (!event.repeat || !submits(event)) return;
    event.preventDefault();
    event.stopPropagation();
  },
  { capture: true },
);
window.addEventListener('message', ({ data }: MessageEvent<ToView>) => receive(data));
act('ready');
