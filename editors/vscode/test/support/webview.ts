import { execFileSync } from 'node:child_process';
import { chromium, type Page } from 'playwright-core';
import { initialState, type FromView, type ToView } from '../../src/messages';
import { page as html } from '../../src/page';
import type { StartEvent } from '../../src/protocol';
import { chromiumPath } from './programs';

declare global {
  /** What the page has asked of the extension. */
  var asked: FromView[];
}

export const start = (turnId: string, message = 'Hello'): StartEvent => ({
  type: 'start',
  conversationId: 'c',
  turnId,
  model: 'test/scripted',
  message,
});

const origin = 'http://webview.test';
const state = { ...initialState, model: 'test/scripted', running: true };

/** The real page and its policy in Chromium, with no VS Code around it. Every request is answered from dist/ or dropped. */
export async function launchWebview() {
  execFileSync(process.execPath, ['scripts/build.mjs']);
  const browser = await chromium.launch({ executablePath: chromiumPath });
  const page = await browser.newPage({ viewport: { width: 400, height: 800 } });
  await page.route('**', (route) => {
    const url = new URL(route.request().url());
    if (url.origin !== origin) return route.abort();
    return route.fulfill(
      url.pathname === '/'
        ? { contentType: 'text/html', body: html(origin, origin, 'nonce') }
        : { path: `dist${url.pathname}` },
    );
  });
  await page.addInitScript(() => {
    globalThis.asked = [];
    Object.assign(globalThis, {
      acquireVsCodeApi: () => ({ postMessage: (message: FromView) => asked.push(message) }),
    });
  });
  const post = (message: ToView) =>
    page.evaluate((data) => void dispatchEvent(new MessageEvent('message', { data })), message);
  const load = async (): Promise<Page> => {
    await page.goto(origin);
    await post({ type: 'state', state });
    return page;
  };
  return { page, post, load, close: () => browser.close() };
}

export type Webview = Awaited<ReturnType<typeof launchWebview>>;
