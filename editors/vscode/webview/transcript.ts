import type { AgentEvent, Usage } from '../src/protocol';
import { appendEvent } from '../src/text';
import { fill, h } from './dom';
import { Stack } from './stack';
import { Turn } from './turn';

const typicalTurnLines = 25;

export class Transcript {
  readonly element = h('div', 'transcript');
  private stack = new Stack(this.element);
  private turns: Turn[] = [];
  usage?: Usage;

  get latest(): Turn | undefined {
    return this.turns.at(-1);
  }

  clear(): void {
    fill(this.element);
    this.stack = new Stack(this.element);
    this.turns = [];
    this.usage = undefined;
  }

  add(events: AgentEvent[]): void {
    const joined: AgentEvent[] = [];
    for (const event of events) appendEvent(joined, event);
    for (const event of joined) {
      if (event.type === 'usage') this.usage = event.usage;
      if (event.type === 'start') {
        this.latest?.retire();
        const turn = new Turn(event);
        this.turns.push(turn);
        this.stack.add(turn.element, typicalTurnLines);
      } else {
        this.latest?.add(event);
      }
    }
  }

  refreshChanges(): void {
    for (const turn of this.turns) void turn.changes.refresh();
  }
}
