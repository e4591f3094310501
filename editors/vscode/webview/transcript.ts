import type { TurnReview } from '../src/messages';
import type { AgentEvent, Usage } from '../src/protocol';
import { drawChanges } from './changes';
import { fill, h } from './dom';
import { Stack } from './stack';
import { Turn } from './turn';

const typicalTurnLines = 25;

export class Transcript {
  private readonly list = h('div');
  /** Changes from outside this conversation, such as a code action's. */
  private readonly otherChanges = h('div', 'other-changes');
  readonly element = h('div', 'transcript', this.list, this.otherChanges);
  private stack = new Stack(this.list);
  private readonly turns = new Map<string, Turn>();
  /** What each place for changes shows, so that one that is the same keeps its focus. */
  private readonly drawn = new WeakMap<HTMLElement, string>();
  latest?: Turn;
  usage?: Usage;

  clear(): void {
    fill(this.list);
    this.stack = new Stack(this.list);
    this.turns.clear();
    this.latest = this.usage = undefined;
  }

  add(events: AgentEvent[]): void {
    for (const event of joinDeltas(events)) {
      if (event.type === 'start') {
        this.latest?.retire();
        this.latest = new Turn(event);
        this.turns.set(event.turnId, this.latest);
        this.stack.add(this.latest.element, typicalTurnLines);
      } else if (event.type === 'usage') {
        this.usage = event.usage;
      } else {
        this.latest?.add(event);
      }
    }
  }

  showReviews(reviews: TurnReview[]): void {
    for (const review of reviews) {
      const turn = this.turns.get(review.turnId);
      if (turn) this.drawReview(turn.changes, review);
    }
    this.drawReview(
      this.otherChanges,
      reviews.findLast(({ turnId, reviewed }) => !reviewed && !this.turns.has(turnId)),
    );
  }

  private drawReview(place: HTMLElement, review?: TurnReview): void {
    const key = JSON.stringify(review ?? null);
    if (this.drawn.get(place) === key) return;
    this.drawn.set(place, key);
    const hadFocus = document.hasFocus() && place.contains(document.activeElement);
    fill(place, review && drawChanges(review, place === this.otherChanges));
    if (hadFocus) place.querySelector<HTMLElement>('.row, button:only-of-type')?.focus();
  }
}

function joinDeltas(events: AgentEvent[]): AgentEvent[] {
  const joined: AgentEvent[] = [];
  for (const event of events) {
    const last = joined.at(-1);
    const sameText = (event.type === 'text' || event.type === 'reasoning') && last?.type === event.type;
    const sameOutput = event.type === 'toolOutput' && last?.type === event.type && last.callId === event.callId;
    if ((sameText || sameOutput) && 'text' in last) last.text += event.text ?? '';
    else joined.push(event);
  }
  return joined;
}
