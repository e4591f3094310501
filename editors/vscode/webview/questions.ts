import type { ShownQuestion } from '../src/messages';
import type { Decision } from '../src/protocol';
import { diffStat, visible } from '../src/text';
import { drawDiff, drawStat } from './diff';
import { announce, button, h, icon, submits } from './dom';
import { act } from './host';

const maxUnfoldedChars = 300;
/** A click this soon after the cards moved was meant for what was there before. */
const settleMs = 400;

const titles: Record<Decision, string> = {
  allow: 'Allow',
  deny: 'Deny',
  allowConversation: 'Allow in this conversation',
  allowAlways: 'Always allow',
};

const autoMeaning =
  'In this workspace, change files and run sandboxed commands without asking. You can still review and undo them.';

interface Card {
  element: HTMLElement;
  /** Feedback that was typed and not sent. */
  unsent: () => string;
}

/** The pending approvals. A card stays as it is while others come and go, with whatever is typed into it. */
export class Questions {
  readonly element = h('div');
  private readonly cards = new Map<number, Card>();
  private settling?: ReturnType<typeof setTimeout>;

  /** `onAnswered` is called where the keyboard was in a card that went, and `onUnsent` with what was typed there in vain. */
  constructor(
    private readonly onAnswered: () => void,
    private readonly onUnsent: (feedback: string) => void,
  ) {}

  show(questions: ShownQuestion[]): void {
    const gone = [...this.cards].filter(([id]) => !questions.some((question) => question.id === id));
    const added = questions.filter(({ id }) => !this.cards.has(id));
    for (const [id, { element, unsent }] of gone) {
      if (document.hasFocus() && element.contains(document.activeElement)) this.onAnswered();
      this.onUnsent(unsent());
      element.remove();
      this.cards.delete(id);
    }
    for (const question of added) {
      const card = drawQuestion(question);
      this.cards.set(question.id, card);
      this.element.append(card.element);
    }
    if (added.length > 0)
      announce(added.map(({ risk, summary }) => `Approval needed, ${risk} risk: ${summary}`).join('. '));
    if (gone.length + added.length > 0) this.settle();
  }

  private settle(): void {
    const disable = (disabled: boolean) => {
      for (const decision of this.element.querySelectorAll('.buttons button')) decision.ariaDisabled = String(disabled);
    };
    disable(true);
    clearTimeout(this.settling);
    this.settling = setTimeout(() => disable(false), settleMs);
  }
}

function drawQuestion(question: ShownQuestion): Card {
  const { id, summary, risk, command, changes, detail, decisions, needsPerson } = question;
  const feedback = h('input', {
    type: 'text',
    placeholder: 'Or say what to do instead',
    'aria-label': 'Feedback to send with a denial',
  });
  let denied = false;
  const answer = (decision: Decision) => {
    denied ||= decision === 'deny';
    act('answer', id, { decision, feedback: decision === 'deny' ? feedback.value.trim() : undefined });
  };
  // The second half of a slow double click could land on the next question.
  const isMeant = ({ detail: clicks, currentTarget }: MouseEvent) =>
    clicks < 2 && (currentTarget as Element).ariaDisabled !== 'true';
  const offer = (decision: Decision, style: string) =>
    decisions.includes(decision) && button(style, (click) => isMeant(click) && answer(decision), titles[decision]);
  feedback.addEventListener('keydown', (event) => {
    if (submits(event) && feedback.value.trim()) answer('deny');
  });
  // Of another server's tool, only the arguments say what it will do.
  const text = command ?? (question.kind === 'other' ? JSON.stringify(question.arguments, null, 2) : undefined);
  const auto =
    question.offersAuto === true &&
    button(
      { class: 'link', title: autoMeaning },
      (click) => isMeant(click) && act('switchToAuto', question.conversationId),
      'Switch to Auto',
    );
  const lasting = [auto, offer('allowConversation', 'link'), offer('allowAlways', 'link')];
  const element = h(
    'section',
    { class: `card question risk-${risk}`, 'aria-label': `Approval: ${summary}` },
    h(
      'header',
      {},
      icon('shield'),
      h('strong', {}, command && !needsPerson ? 'Run this command?' : visible(summary)),
      h('span', 'risk', `${risk} risk`),
    ),
    // A command has a location if it runs in a folder of its own, and then the summary names that folder.
    command !== undefined && question.locations && drawDetail(summary),
    text && h('pre', { class: 'command', tabindex: '0' }, visible(text)),
    ...changes.map((change, index) => drawProposed(change, () => act('showProposed', id, index))),
    ...(detail?.split('\n').map(drawDetail) ?? []),
    h('div', 'buttons', offer('allow', 'primary'), offer('deny', 'secondary'), feedback),
    lasting.some(Boolean) && h('div', 'buttons lasting', ...lasting),
  );
  return { element, unsent: () => (denied ? '' : feedback.value.trim()) };
}

function drawProposed(
  { name, kind, diff, comparable }: ShownQuestion['changes'][number],
  open: () => void,
): HTMLElement {
  const heading = h(
    'div',
    'proposed-name',
    h('span', { class: 'label', title: name }, visible(name)),
    kind !== 'edit' && h('span', 'note', kind),
    drawStat(diffStat(diff)),
    comparable && button('link', open, 'Open diff'),
  );
  return h('div', 'proposed', heading, drawDiff(diff, name));
}

/** A long warning folds to its first sentence, or it would push the command itself out of sight. */
function drawDetail(line: string): HTMLElement {
  const end = line.indexOf('. ') + 1;
  if (line.length <= maxUnfoldedChars || end === 0) return h('p', 'detail', visible(line));
  return h('details', 'detail', h('summary', {}, visible(line.slice(0, end))), visible(line.slice(end + 1)));
}
