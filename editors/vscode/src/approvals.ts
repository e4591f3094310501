import type * as vscode from 'vscode';
import type { Diffs } from './diffs';
import { nameOf } from './editor';
import type { ShownQuestion } from './messages';
import type { Answer, Question } from './protocol';
import type { View } from './view';

interface Pending {
  question: Question;
  shown: ShownQuestion;
  settle: (answer?: Answer) => void;
}

/** The server's questions. Only the user's click answers one. */
export class Approvals {
  private readonly pending = new Map<number, Pending>();
  // A diff tab from before a reload must not name a later question.
  private lastId = Date.now();

  constructor(
    private readonly view: View,
    private readonly diffs: Diffs,
  ) {}

  async ask(question: Question, token: vscode.CancellationToken): Promise<Answer> {
    const id = ++this.lastId;
    const answer = await new Promise<Answer | undefined>((settle) => {
      this.pending.set(id, { question, shown: forView(id, question), settle });
      token.onCancellationRequested(() => settle(undefined));
      this.publish();
    });
    this.pending.delete(id);
    this.publish();
    void this.diffs.closeProposed(id);
    if (!answer) throw new Error('The question was withdrawn.');
    return answer;
  }

  answer(id: number | undefined, answer: Answer): void {
    const pending = id === undefined ? undefined : this.pending.get(id);
    if (pending?.question.decisions.includes(answer.decision)) pending.settle(answer);
  }

  withdrawAll(): void {
    for (const { settle } of this.pending.values()) settle();
  }

  async showProposed(id: number, index: number): Promise<void> {
    const change = this.pending.get(id)?.question.changes?.[index];
    if (change) await this.diffs.showProposed(change, id);
  }

  private publish(): void {
    this.view.update({ questions: [...this.pending.values()].map(({ shown }) => shown) });
  }
}

function forView(id: number, question: Question): ShownQuestion {
  const changes = (question.changes ?? []).map(({ uri, oldUri, kind, diff, before, after }) => ({
    name: oldUri ? `${nameOf(oldUri)} → ${nameOf(uri)}` : nameOf(uri),
    kind,
    diff,
    comparable: (before ?? '') !== (after ?? ''),
  }));
  return { ...question, id, changes };
}
