import type { Actions, FromView } from '../src/messages';

declare function acquireVsCodeApi(): { postMessage(message: FromView): void };

const api = acquireVsCodeApi();

const waiting = new Map<number, (result: never) => void>();
let lastId = 0;

/** Asks the extension to do something. */
export function act<A extends keyof Actions>(action: A, ...args: Parameters<Actions[A]>): void {
  api.postMessage({ action, args });
}

/** Asks the extension for something. Where that fails, the extension tells the user and no answer comes. */
export function ask<A extends keyof Actions>(
  action: A,
  ...args: Parameters<Actions[A]>
): Promise<Awaited<ReturnType<Actions[A]>>> {
  const id = ++lastId;
  api.postMessage({ action, args, id });
  return new Promise((resolve) => waiting.set(id, resolve));
}

export function receiveReply(id: number, result: unknown): void {
  waiting.get(id)?.(result as never);
  waiting.delete(id);
}
