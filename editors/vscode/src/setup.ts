// The first run. Keys are typed into VS Code's own input box, so the webview never sees one.

import * as vscode from 'vscode';
import { inform, whileWaiting } from './notify';
import type { Server } from './server';
import { configuredProviders, keyName, saveSetting, type Provider } from './settings';
import { plain } from './text';

interface Choice extends vscode.QuickPickItem {
  name: string;
  /** Set where the user names the server; the key is then optional. */
  address?: string;
  keyless?: boolean;
}

const choices: Choice[] = [
  { label: 'Anthropic', name: 'anthropic' },
  { label: 'OpenAI', name: 'openai' },
  { label: 'Google Gemini', name: 'gemini' },
  { label: 'OpenRouter', name: 'openrouter' },
  { label: 'Ollama', name: 'ollama', description: 'local', address: 'http://127.0.0.1:11434/v1', keyless: true },
  { label: 'LM Studio', name: 'lmstudio', description: 'local', address: 'http://127.0.0.1:1234/v1', keyless: true },
  { label: 'llama.cpp', name: 'llama.cpp', description: 'local', address: 'http://127.0.0.1:8080/v1' },
  { label: 'vLLM', name: 'vllm', description: 'local', address: 'http://127.0.0.1:8000/v1' },
  { label: 'Azure OpenAI', name: 'azure', address: '' },
  { label: 'DeepSeek', name: 'deepseek' },
  { label: 'Groq', name: 'groq' },
  { label: 'Mistral', name: 'mistral' },
  { label: 'xAI', name: 'xai' },
  { label: 'Another server', name: 'custom', description: 'OpenAI-compatible', address: '' },
];

export const featuredProviders = choices.slice(0, 5).map(({ label }) => label);

export async function setUp(server: Server, secrets: vscode.SecretStorage, label?: string): Promise<void> {
  const choice =
    choices.find((candidate) => candidate.label === label) ??
    (await vscode.window.showQuickPick(choices, {
      title: 'Set up a provider',
      placeHolder: 'Where does the model run?',
      ignoreFocusOut: true,
    }));
  if (!choice) return;
  try {
    const found = await askUntilItWorks(server, choice);
    const model = found && (await chooseModel(found.models, choice.name));
    if (!found || !model) return;
    await (found.key ? secrets.store(keyName(choice.name), found.key) : secrets.delete(keyName(choice.name)));
    await saveSetting('providers', { ...configuredProviders(), [choice.name]: found.provider });
    await saveSetting('model', model);
  } finally {
    await server.configure();
  }
}

async function askUntilItWorks(server: Server, choice: Choice) {
  const provider: Provider = { ...configuredProviders()[choice.name] };
  for (;;) {
    if (choice.address !== undefined) {
      provider.base_url = await askAddress(
        choice,
        typeof provider.base_url === 'string' ? provider.base_url : choice.address,
      );
      if (!provider.base_url) return undefined;
    }
    const key = choice.keyless ? '' : await askKey(choice);
    if (key === undefined) return undefined;
    const listing = await whileWaiting('Checking the provider…', async () => {
      await server.configure({ [choice.name]: { ...provider, ...(key && { api_key: key }) } });
      return server.request('agent/listModels', {});
    });
    const own = listing.models.filter(({ id }) => id.startsWith(`${choice.name}/`));
    // The models that the settings name are listed even with a wrong key, and other providers may have problems too.
    const problem = listing.problemsByProvider?.[choice.name];
    const found = { provider, key, models: own.map(({ id }) => id) };
    if (!problem) return found;
    const options = { modal: true, detail: plain(problem) };
    const next = await vscode.window.showErrorMessage(
      'The provider did not list its models.',
      options,
      'Try Again',
      'Use It Anyway',
    );
    if (next !== 'Try Again') return next && found;
  }
}

async function askAddress({ label }: Choice, value: string): Promise<string | undefined> {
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

async function askKey({ label, address }: Choice): Promise<string | undefined> {
  const optional = address !== undefined;
  const key = await vscode.window.showInputBox({
    title: `${label}: API key`,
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
  for (const name of new Set([...choices.map((choice) => choice.name), ...Object.keys(configuredProviders())])) {
    if (await secrets.get(keyName(name))) names.push(name);
  }
  if (names.length === 0) return inform('No key is stored.');
  const name = await vscode.window.showQuickPick(names, { title: 'Forget the key of' });
  if (name) await secrets.delete(keyName(name));
}
