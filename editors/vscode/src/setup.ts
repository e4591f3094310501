// The first run. Keys are typed into VS Code's own input box, so the webview never sees one.

import * as vscode from 'vscode';
import { inform, whileWaiting } from './notify';
import type { Provider } from './protocol';
import type { Server } from './server';
import { configuredProviders, keyName, saveSetting } from './settings';
import { plain } from './text';

interface Credentials {
  baseUrl?: string;
  apiKey: string;
}

export async function setUp(server: Server, secrets: vscode.SecretStorage, name?: string): Promise<void> {
  const { providers } = await server.request('agent/listProviders', {});
  const provider =
    providers.find((candidate) => candidate.name === name) ??
    (await vscode.window.showQuickPick(providers, {
      title: 'Set up a provider',
      placeHolder: 'Where does the model run?',
      ignoreFocusOut: true,
    }));
  const found = provider && (await askUntilItWorks(server, provider));
  const model = found && (await chooseModel(found.models, provider.name));
  if (!found || !model) return;
  await save(secrets, provider.name, found);
  await saveSetting('model', model);
  await server.configure();
}

/** Asks for another key after a provider has refused one, and reports whether it was saved. */
export async function replaceKey(server: Server, secrets: vscode.SecretStorage, name: string): Promise<boolean> {
  const { providers } = await server.request('agent/listProviders', {});
  const label = providers.find((provider) => provider.name === name)?.label ?? name;
  const found = await askUntilItWorks(server, { name, label, url: 'none', key: 'required' });
  if (!found) return false;
  await save(secrets, name, found);
  await server.configure();
  return true;
}

async function save(secrets: vscode.SecretStorage, name: string, { baseUrl, apiKey }: Credentials): Promise<void> {
  const providers = configuredProviders();
  await saveSetting('providers', {
    ...providers,
    [name]: { ...providers[name], ...(baseUrl && { base_url: baseUrl }) },
  });
  await (apiKey ? secrets.store(keyName(name), apiKey) : secrets.delete(keyName(name)));
}

async function askUntilItWorks(server: Server, provider: Provider) {
  const { name } = provider;
  let baseUrl: string | undefined;
  for (;;) {
    if (provider.url !== 'none') {
      baseUrl = await askAddress(provider, baseUrl ?? configuredProviders()[name]?.base_url ?? provider.defaultUrl);
      if (!baseUrl) return undefined;
    }
    const apiKey = provider.key === 'none' ? '' : await askKey(provider);
    if (apiKey === undefined) return undefined;
    const {
      ok,
      reason,
      message = '',
      models,
    } = await whileWaiting('Checking the provider…', () =>
      server.request('agent/checkProvider', { name, baseUrl, apiKey }),
    );
    const found = { baseUrl, apiKey, models };
    if (ok) return found;
    const [problem, ...otherWays] =
      reason === 'auth'
        ? ['The provider refused the key.']
        : ['The provider did not list its models.', 'Use It Anyway'];
    const next = await vscode.window.showErrorMessage(
      problem,
      { modal: true, detail: plain(message) },
      'Try Again',
      ...otherWays,
    );
    if (next !== 'Try Again') return next ? found : undefined;
  }
}

async function askAddress({ label }: Provider, value?: string): Promise<string | undefined> {
  const address = await vscode.window.showInputBox({
    title: `${label}: address`,
    value,
    placeHolder: 'https://llm.example.com/v1',
    prompt: 'The server, as reached from the machine that holds the workspace.',
    ignoreFocusOut: true,
    validateInput: (text) =>
      /^https?:\/\//i.test(text.trim()) && URL.canParse(text.trim())
        ? undefined
        : 'Enter an address that starts with http:// or https://.',
  });
  return address?.trim();
}

async function askKey(provider: Provider): Promise<string | undefined> {
  const optional = provider.key === 'optional';
  const key = await vscode.window.showInputBox({
    title: `${provider.label}: API key`,
    password: true,
    placeHolder: optional ? 'Leave it empty if the server needs none' : 'Paste the key',
    prompt: 'It is kept in secret storage, never in a settings file.',
    ignoreFocusOut: true,
    validateInput: (text) => (optional || text.trim() ? undefined : 'Paste the key.'),
  });
  return key?.trim();
}

/** Offers a provider's models. Not every server lists them, so a name can be typed. */
async function chooseModel(models: string[], provider: string): Promise<string | undefined> {
  const items = [
    ...models.map((id) => ({ id, label: id.slice(provider.length + 1) })),
    { id: '', label: '$(edit) Type a name…', alwaysShow: true },
  ];
  const picked =
    models.length > 0
      ? await vscode.window.showQuickPick(items, { title: 'Choose a model', ignoreFocusOut: true })
      : items[0];
  if (picked?.id !== '') return picked?.id;
  const name = (await vscode.window.showInputBox({ title: 'The name of the model', ignoreFocusOut: true }))?.trim();
  return name && `${provider}/${name}`;
}

export async function pickModel(server: Server, secrets: vscode.SecretStorage): Promise<void> {
  const items = server
    .request('agent/listModels', {})
    .then(({ models, problems }) => [
      ...models.map(({ id, default: current }) => ({ id, label: id, description: current ? 'current' : undefined })),
      { id: '', label: '$(add) Set up a provider…', detail: problems.join(' '), alwaysShow: true },
    ]);
  const picked = await vscode.window.showQuickPick(items, { title: 'Choose a model' });
  if (picked?.id === '') return setUp(server, secrets);
  if (!picked) return;
  await saveSetting('model', picked.id);
  await server.configure();
  if (server.status.model !== picked.id)
    inform(`${server.status.model} still answers, as AGENT_LS_MODEL overrides the setting.`);
}

export async function forgetKey(secrets: vscode.SecretStorage): Promise<void> {
  const names: string[] = [];
  for (const name of Object.keys(configuredProviders())) {
    if (await secrets.get(keyName(name))) names.push(name);
  }
  if (names.length === 0) return inform('No key is stored.');
  const name = await vscode.window.showQuickPick(names, { title: 'Forget the key of' });
  if (name) await secrets.delete(keyName(name));
}
