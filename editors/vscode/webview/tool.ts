import type { CallKind, CallLocation, ToolCallEvent, ToolResult } from '../src/protocol';
import { diffStat, visible } from '../src/text';
import { drawDiff, drawStat } from './diff';
import { button, fill, h, icon } from './dom';
import { act } from './host';

const maxLiveChars = 8000;
const colourCodes = /\p{Cc}\[[\d;?]*[A-Za-z]/gu;

const icons: Record<CallKind, string> = {
  read: 'eye',
  search: 'search',
  edit: 'edit',
  move: 'arrow-right',
  delete: 'trash',
  execute: 'terminal',
  other: 'tools',
};

/** A tool call, folded to one line. A command's output shows while it runs. */
export class ToolLine {
  private readonly summary = h('summary');
  private readonly body = h('div', 'fold-body');
  readonly element = h('details', 'fold tool running', this.summary, this.body);
  private output?: HTMLElement;
  private result?: ToolResult;

  constructor(private readonly call: ToolCallEvent) {
    this.drawSummary('loading codicon-modifier-spin');
    // Most calls are never unfolded, so the body is drawn on demand.
    this.element.addEventListener('toggle', () => this.drawBody());
  }

  addOutput(text: string): void {
    if (!this.output) {
      this.output = h('pre', { class: 'output', tabindex: '0' });
      fill(this.body, this.output);
      this.element.open = true;
    }
    this.output.textContent = (this.output.textContent + text.replace(colourCodes, '')).slice(-maxLiveChars);
    this.output.scrollTop = this.output.scrollHeight;
  }

  /** With no result, the turn ended first. */
  finish(result?: ToolResult): void {
    const exitCode = result?.data?.exitCode;
    const stopped = !result || result.code === 'DENIED';
    const failed = !stopped && (!result.ok || Boolean(exitCode));
    const note = !result ? 'stopped' : stopped ? 'denied' : exitCode ? `exit ${exitCode}` : failed && 'failed';
    const stat = result?.changes?.length
      ? drawStat(diffStat(result.changes.map(({ diff }) => diff).join('')))
      : undefined;
    this.result = result;
    this.element.className = `fold tool ${failed ? 'failed' : ''}`;
    this.drawSummary(
      stopped ? 'circle-slash' : failed ? 'error' : icons[this.call.kind ?? 'other'],
      note ? h('span', 'note', note) : stat,
    );
    if (this.output && result && !failed) this.element.open = false;
    this.drawBody();
  }

  private drawSummary(name: string, extra?: HTMLElement): void {
    const text = visible(this.call.summary || this.call.tool);
    fill(
      this.summary,
      icon(name),
      h('span', { class: 'label', title: text }, text),
      extra,
      icon('chevron-right chevron'),
      this.result?.ok === false && this.result.summary && h('span', 'reason', visible(this.result.summary)),
    );
  }

  private drawBody(): void {
    const { result, call } = this;
    if (!this.element.open || (this.output && !result?.ok)) return;
    const location = call.locations?.[0];
    const diffs = result?.changes?.map(({ diff, uri }) => drawDiff(diff, uri)) ?? [];
    // The content of a failure or of a change is advice to the model. That of other calls is what they found.
    const isChange = call.kind === 'edit' || call.kind === 'move' || call.kind === 'delete';
    const text = result?.ok ? !isChange && result.content : JSON.stringify(call.arguments, null, 2);
    fill(
      this.body,
      location && drawLocation(location),
      result?.ok && result.summary && h('div', 'note', visible(result.summary)),
      ...diffs,
      text && h('pre', { class: 'output', tabindex: '0' }, text),
    );
  }
}

function drawLocation(location: CallLocation): HTMLElement {
  const name = visible(decodeURIComponent(location.uri.slice(location.uri.lastIndexOf('/') + 1)));
  const label = location.range ? `${name}:${location.range.start.line + 1}` : name;
  return button('link', () => act('openLocation', location), label);
}
