// Text helpers for the extension and the webview alike.

import type { AgentEvent, Range } from './protocol';

/** Keeps text from becoming a link in a notification or an input box, where a link can run a command. */
export function plain(text: string): string {
  return text.replaceAll('](', '] (');
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

/** Spells out control, direction and hidden characters, which could disguise what the user approves. */
export function visible(text: string): string {
  return text.replace(
    /(?![\t\n]|\r\n)[\p{Cc}\p{Bidi_Control}\p{Zl}\p{Zp}\u200b\u2060-\u2064\u{e0000}-\u{e007f}]/gu,
    (c) => `\\u${(c.codePointAt(0) ?? 0).toString(16).padStart(4, '0')}`,
  );
}

export function mention(path: string): string {
  return /\s/.test(path) ? `@"${path}"` : `@${path}`;
}

/** A range's lines, counted from 1. One that it only touches at its start is not among them. */
export function lineSpan({ start, end }: Range): { first: number; last: number } {
  return { first: start.line + 1, last: Math.max(start.line + 1, end.line + Math.min(end.character, 1)) };
}

/** Adds an event to a list, where a delta joins the one before it. */
export function appendEvent(events: AgentEvent[], event: AgentEvent): void {
  const last = events.at(-1);
  const sameText = (event.type === 'text' || event.type === 'reasoning') && last?.type === event.type;
  const sameOutput = event.type === 'toolOutput' && last?.type === event.type && last.callId === event.callId;
  if (sameText || sameOutput) events[events.length - 1] = { ...event, text: (last.text ?? '') + (event.text ?? '') };
  else events.push(event);
}

/** A cheap turn costs a fraction of a cent, which should not read as free. */
export function dollars(amount: number): string {
  if (amount > 0 && amount < 0.0001) return '<$0.0001';
  return `$${amount.toFixed(amount > 0 && amount < 0.01 ? 4 : 2)}`;
}

export function count(n: number, noun: string): string {
  return `${n} ${noun}${n === 1 ? '' : 's'}`;
}

export function ago(time: string, now = Date.now()): string {
  const minutes = Math.floor((now - Date.parse(time)) / 60_000);
  if (minutes < 1) return 'now';
  if (minutes < 60) return `${minutes} min ago`;
  if (minutes < 24 * 60) return `${Math.floor(minutes / 60)} h ago`;
  return `${count(Math.floor(minutes / (24 * 60)), 'day')} ago`;
}

/** Splits `src/a.ts:3-5`, `src/a.ts:3:10` or `src/a.ts#L3` into a path and lines, counted from 1. */
export function splitLines(reference: string): { path: string; first?: number; last?: number } {
  const match = /(?::|#L)(\d+)(?:-L?(\d+)|:\d+)?$/.exec(reference);
  if (!match) return { path: reference };
  return { path: reference.slice(0, match.index), first: Number(match[1]), last: Number(match[2] ?? match[1]) };
}

export interface DiffLine {
  kind: 'added' | 'removed' | 'context' | 'gap';
  text: string;
}

/** Reads a unified diff. Only a hunk's line counts tell a removed `-- comment` from the next file's header. */
export function parseDiff(diff: string): DiffLine[] {
  const lines: DiffLine[] = [];
  let remaining = 0;
  for (const line of diff.split(/\r?\n/)) {
    const header = /^@@ -\d+(?:,(\d+))? \+\d+(?:,(\d+))? @@/.exec(line);
    if (header) {
      remaining = Number(header[1] ?? 1) + Number(header[2] ?? 1);
      if (lines.length > 0) lines.push({ kind: 'gap', text: '' });
    } else if (remaining > 0 && !line.startsWith('\\')) {
      const kind = line.startsWith('+') ? 'added' : line.startsWith('-') ? 'removed' : 'context';
      remaining -= kind === 'context' ? 2 : 1;
      lines.push({ kind, text: line.slice(1) });
    }
  }
  return lines;
}

export function diffStat(diff: string): { added: number; removed: number } {
  const lines = parseDiff(diff);
  return {
    added: lines.filter((line) => line.kind === 'added').length,
    removed: lines.filter((line) => line.kind === 'removed').length,
  };
}
