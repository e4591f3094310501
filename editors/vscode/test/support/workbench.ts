import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { existsSync, mkdirSync, mkdtempSync, readFileSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join, resolve } from 'node:path';
import { chromium, type Page } from 'playwright-core';
import { Model } from './model';
import { chromiumPath, eventually, findProgram, startService } from './programs';

/** What the windows of one run share. scripts/run-tests.mjs empties it first. */
const built = resolve('dist/test/built');

const userSettings = {
  'files.autoSave': 'off',
  'workbench.startupEditor': 'none',
  'workbench.colorTheme': 'Dark Modern',
  'workbench.secondarySideBar.defaultVisibility': 'hidden',
  'workbench.editor.enablePreview': false,
  // With no GPU, whatever moves takes the processor from the rest.
  'workbench.reduceMotion': 'on',
  'editor.cursorBlinking': 'solid',
  'workbench.view.alwaysShowHeaderActions': true,
  'editor.minimap.enabled': false,
  'editor.quickSuggestions': { other: 'off' },
  'chat.disableAIFeatures': true,
  'git.enabled': false,
  'remote.autoForwardPorts': false,
  'typescript.disableAutomaticTypeAcquisition': true,
  'json.schemaDownload.enable': false,
  'security.workspace.trust.startupPrompt': 'never',
  // A trace would hold the key if anything did.
  'agent-ls.trace.server': 'verbose',
};

/** Real VS Code in Chromium, with the packaged extension, a temporary home and a scripted model. */
export class Workbench {
  readonly root = realpathSync(mkdtempSync(join(tmpdir(), 'agent-ls-vscode-')));
  readonly folder = join(this.root, 'shop');
  /** Every host that the browser asked for. */
  readonly hosts = new Set<string>();
  page!: Page;
  model!: Model;
  private readonly cleanups: (() => unknown)[] = [
    () => rmSync(this.root, { recursive: true, force: true, maxRetries: 5 }),
  ];

  /** With `folders`, the window is a workspace of those folders below `folder`. `sandbox` puts bwrap on its PATH. */
  async start(
    files: Record<string, string>,
    { trusted = true, sandbox = false, folders = [] as string[] } = {},
  ): Promise<void> {
    for (const [name, text] of Object.entries(files)) write(join(this.folder, name), text);
    write(join(this.root, 'data/User/settings.json'), JSON.stringify(userSettings));
    write(join(this.root, 'data/Machine/settings.json'), '{}');
    const vsix = packageOnce();
    this.model = await Model.start(built);
    this.cleanups.push(this.model.service.stop);

    const codeServer = findProgram('code-server') ?? 'code-server';
    const home = join(this.root, 'home');
    mkdirSync(home);
    // No key or provider of the real user's gets in. The launcher takes its node from the PATH.
    const programs = [codeServer, sandbox && findProgram('bwrap')].flatMap((path) => (path ? [dirname(path)] : []));
    const env = { HOME: home, PATH: [...programs, '/usr/bin', '/bin'].join(':'), EXTENSIONS_GALLERY: '{}' };
    // VS Code takes its PATH from a login shell, which would drop the sandbox's folder.
    write(join(home, '.profile'), `export PATH='${env.PATH}'\n`);
    const dataFlags = ['--user-data-dir', join(this.root, 'data'), '--extensions-dir', join(this.root, 'extensions')];
    execFileSync(codeServer, [...dataFlags, '--install-extension', vsix], { env });
    const flags = [
      '--auth',
      'none',
      '--bind-addr',
      '127.0.0.1:0',
      '--disable-telemetry',
      '--disable-update-check',
      ...(trusted ? ['--disable-workspace-trust'] : []),
    ];
    const server = await startService(codeServer, [...dataFlags, ...flags], { env });
    this.cleanups.push(server.stop);

    const browser = await chromium.launch({ executablePath: chromiumPath });
    this.cleanups.push(() => browser.close());
    this.page = await browser.newPage({
      reducedMotion: 'reduce',
      viewport: { width: 1280, height: 800 },
      deviceScaleFactor: process.env.AGENT_LS_SCREENSHOTS ? 1.5 : 1,
    });
    this.page.setDefaultTimeout(30_000);
    this.page.on('request', (request) => this.hosts.add(new URL(request.url()).hostname));
    const workspace = join(this.root, 'shop.code-workspace');
    write(workspace, JSON.stringify({ folders: folders.map((name) => ({ path: join(this.folder, name) })) }));
    this.page.setDefaultNavigationTimeout(120_000);
    await this.page.goto(`${server.url}/?${folders.length > 0 ? `workspace=${workspace}` : `folder=${this.folder}`}`);
  }

  async stop(): Promise<void> {
    for (const cleanup of this.cleanups.reverse()) await cleanup();
  }

  get chat() {
    return this.page.frameLocator('iframe.webview[src*="extensionId=agent-ls.agent-ls"]').frameLocator('#active-frame');
  }

  get input() {
    return this.chat.getByRole('textbox', { name: 'Message', exact: true });
  }

  get status() {
    return this.page.locator('[id="agent-ls.agent-ls.status"]');
  }

  get editor() {
    return this.page.locator('.editor-group-container.active .editor-instance .view-lines').last();
  }

  button(name: string) {
    return this.chat.getByRole('button', { name, exact: true }).last();
  }

  lenses(title: string) {
    return this.page.locator('.codelens-decoration a', { hasText: title });
  }

  toast(text: string) {
    return this.page.locator('.notification-list-item-message', { hasText: text }).first();
  }

  get dialog() {
    return this.page.locator('.monaco-dialog-box');
  }

  async confirm(name: string): Promise<void> {
    await this.dialog.getByRole('button', { name, exact: true }).click();
  }

  async ready(): Promise<void> {
    await this.status.locator('.codicon-sparkle').waitFor({ timeout: 120_000 });
  }

  async command(title: string): Promise<void> {
    await this.palette(`>${title}`, title);
  }

  async open(name: string): Promise<void> {
    await this.palette(name, name);
    await this.page.locator('.tab.active', { hasText: name }).waitFor();
    await this.editor.click();
  }

  /** Runs a code action on all of the active editor's text. */
  async codeAction(title: string): Promise<void> {
    const row = this.page.locator('.action-widget .monaco-list-row', { hasText: title });
    // VS Code drops the request, or closes the menu, where the focus moves or its own automatic request follows.
    await eventually(async () => {
      await this.page.keyboard.press('Escape');
      await this.editor.click({ timeout: 5000 });
      await this.page.keyboard.press('Control+a');
      await this.page.keyboard.press('Control+.');
      await row.waitFor({ timeout: 5000 });
      await this.screenshot('light-bulb');
      // The menu ignores the mouse until it has moved.
      await row.hover({ force: true, timeout: 5000 });
      await row.click({ timeout: 5000 });
    }, 60_000);
  }

  async pick(text: string): Promise<void> {
    await this.page.locator('.quick-input-list .monaco-list-row', { hasText: text }).first().click();
  }

  async answer(title: string, text: string): Promise<void> {
    await this.page.locator('.quick-input-title', { hasText: title }).waitFor();
    await this.page.locator('.quick-input-box input').fill(text);
    await this.page.keyboard.press('Enter');
  }

  async send(message: string): Promise<void> {
    await this.input.fill(message);
    await this.input.press('Enter');
  }

  async newConversation(): Promise<void> {
    await this.page.locator('.part.sidebar').getByRole('button', { name: 'New Conversation' }).click();
    await this.chat.getByText('What shall we work on?').waitFor();
  }

  /** Leaves an empty conversation, no open editor, nothing to review and no scripted step. */
  async tidy(): Promise<void> {
    // A story that failed with the chat hidden must not take the rest with it.
    if (await this.page.locator('.explorer-folders-view').isVisible()) await this.status.click();
    if (await this.button('Stop').isVisible()) await this.button('Stop').click();
    const dirty = this.page.locator('.tab.dirty');
    if (await dirty.count()) await this.command('File: Save All Files');
    // Closing an editor whose save is still under way would ask about its changes.
    await dirty.first().waitFor({ state: 'hidden' });
    if (await this.page.locator('.tab').count()) await this.command('View: Close All Editors');
    if (await this.toast('').isVisible()) await this.command('Notifications: Clear All Notifications');
    if (await this.button('Keep all').isVisible()) await this.button('Keep all').click();
    await this.input.fill('');
    await this.newConversation();
    await this.model.reset();
  }

  async setMode(mode: string): Promise<void> {
    await this.chat.getByLabel('Mode', { exact: true }).selectOption(mode);
  }

  /** Unfolds what a turn changed. */
  async turnChanges(index = -1) {
    const changes = this.chat.locator('.turn-changes:visible').nth(index);
    if ((await changes.getAttribute('open')) === null) await changes.locator('summary').click();
    return changes;
  }

  /** Waits for the turn that ends with this text. */
  async answered(text: string): Promise<void> {
    await this.chat.locator('.turn', { hasText: text }).last().locator('.turn-footer').waitFor();
    await this.button('Stop').waitFor({ state: 'hidden' });
  }

  /** The lines on the screen. The editor keeps them in any order. */
  async editorText(): Promise<string> {
    const lines = await this.editor
      .locator('.view-line')
      .evaluateAll((all: HTMLElement[]) =>
        all.sort((a, b) => a.offsetTop - b.offsetTop).map((line) => line.textContent),
      );
    return lines.join('\n').replaceAll('\u00a0', ' ');
  }

  editorShows(pattern: RegExp): Promise<void> {
    return eventually(async () => assert.match(await this.editorText(), pattern));
  }

  disk(name: string): string {
    return readFileSync(join(this.folder, name), 'utf8');
  }

  /** The process ids of the servers that this window's extension runs. */
  serverPids(): number[] {
    const lines = execFileSync('ps', ['-eww', '-o', 'pid=,args='], { encoding: 'utf8' }).split('\n');
    return lines
      .filter((line) => line.includes(join(this.root, 'extensions')) && line.endsWith('/agent-ls serve'))
      .map((line) => parseInt(line));
  }

  async reload(): Promise<void> {
    const loaded = this.page.waitForEvent('load');
    await this.command('Developer: Reload Window');
    await loaded;
    await this.ready();
  }

  /** Changes the user's settings, as an edit of settings.json does. */
  configure(settings: object, file = 'User'): void {
    const path = join(this.root, 'data', file, 'settings.json');
    writeFileSync(path, JSON.stringify({ ...(JSON.parse(readFileSync(path, 'utf8')) as object), ...settings }));
  }

  async resizeSideBar(width: number): Promise<void> {
    const bar = await this.page.locator('.part.sidebar').boundingBox();
    if (!bar) throw new Error('The side bar is hidden.');
    await this.page.mouse.move(bar.x + bar.width, 400);
    await this.page.mouse.down();
    await this.page.mouse.move(bar.x + width, 400, { steps: 3 });
    await this.page.mouse.up();
  }

  /** Saves a picture where AGENT_LS_SCREENSHOTS names a folder. */
  async screenshot(name: string): Promise<void> {
    const folder = process.env.AGENT_LS_SCREENSHOTS;
    if (folder) await this.page.screenshot({ path: join(folder, `${name}.png`) });
  }

  /** Saves a picture in a light theme and one in the dark one. */
  async screenshotThemes(name: string): Promise<void> {
    if (!process.env.AGENT_LS_SCREENSHOTS) return;
    for (const [theme, kind] of [
      ['Light Modern', 'light'],
      ['Dark Modern', 'dark'],
    ]) {
      this.configure({ 'workbench.colorTheme': theme }, 'Machine');
      await this.chat.locator(`body.vscode-${kind}`).waitFor();
      await this.screenshot(`${name}-${kind}`);
    }
  }

  private async palette(query: string, row: string): Promise<void> {
    // The palette closes when something else takes the focus, as a view does while it loads.
    await eventually(async () => {
      await this.page.keyboard.press('F1');
      await this.page.locator('.quick-input-box input').fill(query, { timeout: 10_000 });
      await this.page
        .locator('.quick-input-list .monaco-list-row', { hasText: row })
        .first()
        .click({ timeout: 15_000 });
    }, 60_000);
  }
}

function packageOnce(): string {
  const vsix = join(built, `agent-ls-${process.platform}-${process.arch}.vsix`);
  const binary = process.env.AGENT_LS_TEST_BINARY;
  const args = ['scripts/package.mjs', '--out', built, ...(binary ? ['--binary', binary] : [])];
  mkdirSync(built, { recursive: true });
  if (!existsSync(vsix)) execFileSync(process.execPath, args);
  return vsix;
}

function write(path: string, text: string): void {
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, text);
}
