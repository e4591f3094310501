import { initialState, type ToView, type ViewState } from '../src/messages';
import type { AgentEvent } from '../src/protocol';
import { drawReview } from './changes';
import { Composer } from './composer';
import { announce, announcer, fill, h, icon, refill, submits } from './dom';
import { drawElsewhere, isElsewhere } from './elsewhere';
import { act, receiveReply } from './host';
import { drawJobs } from './jobs';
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
const elsewhere = h('nav', { class: 'elsewhere', 'aria-label': 'Other conversations' });
const jobs = h('div');
const review = h('div');
const scroller = new Scroller(h('div', 'content', welcome, transcript.element, questions.element, activity, failure));
const composer: Composer = new Composer(() => scroller.follow());
let state = initialState;

function showState(change: Partial<ViewState>): void {
  state = { ...state, ...change };
  const changed = (...keys: (keyof ViewState)[]) => keys.some((key) => key in change);
  if (changed('activeFile')) composer.attachments.setFile(state.activeFile);
  if (changed('reused')) composer.attachments.setReused(state.reused);
  if (changed('mode', 'model', 'efforts', 'effort', 'running', 'failure')) composer.show(state);
  if (changed('review')) refill(review, drawReview(state.review));
  if (changed('jobs')) refill(jobs, drawJobs(state.jobs));
  if (changed('active', 'conversationId', 'questions')) refill(elsewhere, ...drawElsewhere(state));
  if (changed('failure')) fill(failure, state.failure && drawFailure(state.failure));
  if (changed('model', 'providers', 'recent', 'running', 'questions', 'conversationId', 'failure')) showWelcome();
  if (changed('running', 'queued', 'questions', 'conversationId')) {
    const queued = state.queued.map((message) =>
      h('div', 'user queued', h('div', 'bubble', message), h('span', 'hint', 'Joins at the next step')),
    );
    fill(activity, working, ...queued);
    showWorking();
    questions.show(ownQuestions());
    if (change.questions && ownQuestions().length > 0) scroller.follow();
  }
}

/** A question of a conversation that works out of sight waits until the user turns to it. */
const ownQuestions = () => state.questions.filter(({ conversationId }) => !isElsewhere(state, conversationId));

function showWelcome(): void {
  const suggest = (message: string) => {
    composer.add(message);
    composer.focus();
  };
  const busy = transcript.latest || state.running || ownQuestions().length || state.failure?.fix === 'restart';
  fill(welcome, !busy && typeof state.model === 'string' && drawWelcome(state, suggest));
}

/** A running call and a question each show that much themselves. */
function showWorking(): void {
  working.hidden = !state.running || ownQuestions().length > 0 || Boolean(transcript.latest?.hasRunningCall);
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
    case 'removedChips':
      composer.attachments.removed = message.items;
      return;
    case 'reply':
      return receiveReply(message.id, message.result);
    case 'filesChanged':
      return transcript.refreshChanges();
    case 'focus':
      return composer.focus();
  }
}

document.body.append(elsewhere, scroller.element, h('div', 'tray', jobs, review), composer.element, announcer);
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
