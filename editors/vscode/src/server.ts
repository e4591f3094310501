import { randomUUID } from 'node:crypto';
import { setImmediate } from 'node:timers/promises';
import * as vscode from 'vscode';
import { findBinary } from './binary';
import type { Client } from './languageClient';
import type { AgentEvent, ChatParams, Requests, Status } from './protocol';
import { serverSettings } from './settings';
import { messageOf } from './text';
import { applyInGroup } from './undoGroups';

const maxCrashes = 5;
const crashWindowMs = 3 * 60_000;

/** It is empty until the server has answered. The model is an empty string where none is set up. */
export interface ServerStatus extends Partial<Status> {
  /** Why the server does not run, and the fix. */
  failure?: string;
}

/** The one server of this window. It is started again when it dies. */
export class Server {
  status: ServerStatus = {};
  private readonly statusChanged = new vscode.EventEmitter<ServerStatus>();
  readonly onStatus = this.statusChanged.event;
  private readonly started = new vscode.EventEmitter<void>();
  readonly onStart = this.started.event;
  private readonly lost = new vscode.EventEmitter<void>();
  readonly onLost = this.lost.event;
  private readonly streamed = new vscode.EventEmitter<AgentEvent>();
  /** The events of every turn that this window runs. */
  readonly onEvent = this.streamed.event;

  private current?: Promise<Client>;
  private crashes: number[] = [];
  private configuring: Promise<unknown> = Promise.resolve();

  /** `serve` registers the handlers of the server's requests, for each new connection. */
  constructor(
    private readonly context: vscode.ExtensionContext,
    private readonly log: vscode.LogOutputChannel,
    private readonly serve: (client: Client) => void,
  ) {}

  async restart(): Promise<void> {
    this.setStatus({});
    const starting = this.stop().then(() => this.launch());
    this.current = starting;
    try {
      await starting;
      await this.refreshStatus();
      this.started.fire();
    } catch (error) {
      if (this.current === starting) this.fail(messageOf(error));
    }
  }

  async stop(): Promise<void> {
    const stopping = this.current;
    this.current = undefined;
    const client = await stopping?.catch(() => undefined);
    if (!client) return;
    this.lost.fire();
    await client.dispose().catch((error: unknown) => this.log.warn(`Stopping the server: ${messageOf(error)}`));
  }

  async request<M extends keyof Requests>(
    method: M,
    params: Requests[M][0],
    token?: vscode.CancellationToken,
  ): Promise<Requests[M][1]> {
    const client = await this.client();
    this.log.debug(method);
    // An undefined token would be sent as a second parameter.
    return token ? client.sendRequest(method, params, token) : client.sendRequest(method, params);
  }

  /** Runs a turn. The caller shows its progress, so the server's own goes to a token that nothing hears. */
  async chat(params: ChatParams, token: vscode.CancellationToken, onEvent: (event: AgentEvent) => void) {
    const streamToken = randomUUID();
    const stream = (await this.client()).onStream(streamToken, (event) => {
      onEvent(event);
      this.streamed.fire(event);
    });
    try {
      return await this.request('agent/chat', { ...params, streamToken, workDoneToken: randomUUID() }, token);
    } finally {
      stream.dispose();
    }
  }

  /** Sends the current settings. */
  async configure(): Promise<void> {
    const client = await this.client();
    // Secret storage answers in its own time, and an older call must not overtake a newer one.
    const sent = this.configuring.then(() => this.sendSettings(client));
    this.configuring = sent.catch(() => undefined);
    await sent;
    await this.refreshStatus();
  }

  async refreshStatus(): Promise<void> {
    this.setStatus(await this.request('agent/status', {}));
  }

  private client(): Promise<Client> {
    return this.current ?? Promise.reject(new Error(this.status.failure ?? 'The server is not running.'));
  }

  private async launch(): Promise<Client> {
    // Starting a process holds up the extension host, and activation need not wait for that.
    await setImmediate();
    const command = await findBinary(this.context.extensionPath);
    const { Client } = await import('./languageClient');
    const client = new Client(command, this.log, () => this.crashed(), applyInGroup);
    this.serve(client);
    try {
      await client.start();
    } catch (error) {
      throw new Error(
        `${command} did not start (${messageOf(error)}). See the log, and check the setting agent-ls.path.`,
        { cause: error },
      );
    }
    try {
      await this.sendSettings(client);
    } catch (error) {
      await client.dispose();
      throw new Error(
        `The keys could not be read (${messageOf(error)}). Unlock the keyring, then restart the server.`,
        { cause: error },
      );
    }
    this.log.info(`Started ${command} ${client.initializeResult?.serverInfo?.version ?? ''}`);
    return client;
  }

  private async sendSettings(client: Client): Promise<void> {
    const settings = { 'agent-ls': await serverSettings(this.context.secrets) };
    await client.sendNotification('workspace/didChangeConfiguration', { settings });
  }

  private crashed(): void {
    this.crashes = [...this.crashes.filter((time) => time > Date.now() - crashWindowMs), Date.now()];
    if (this.crashes.length < maxCrashes) {
      void this.restart();
      return;
    }
    this.crashes = [];
    void this.stop();
    this.fail(`The server ended ${maxCrashes} times in a row. The log says why; restart it once that is fixed.`);
  }

  private fail(failure: string): void {
    this.log.error(failure);
    this.setStatus({ failure });
  }

  private setStatus(status: ServerStatus): void {
    this.status = status;
    this.statusChanged.fire(status);
  }
}
