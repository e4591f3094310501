import type { Actions, FromView } from '../src/messages';

declare function acquireVsCodeApi(): { postMessage(message: FromView): void };

const api = acquireVsCodeApi();

/** Asks the extension to do something. */
export function act<A extends keyof Actions>(action: A, ...args: Parameters<Actions[A]>): void {
  api.postMessage({ action, args });
}
