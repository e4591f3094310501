import * as vscode from 'vscode';

type Provider = Record<string, unknown> & { base_url?: string };

/** Only the user's own settings count: each one is machine-scoped. */
export const configuration = () => vscode.workspace.getConfiguration('agent-ls');

export const configuredProviders = () => configuration().get<Record<string, Provider>>('providers') ?? {};

export const keyName = (provider: string) => `key.${provider}`;

export function saveSetting(name: 'model' | 'providers', value: unknown): Thenable<void> {
  return configuration().update(name, value, vscode.ConfigurationTarget.Global);
}

/** The settings as the server takes them, keys included. */
export async function serverSettings(secrets: vscode.SecretStorage): Promise<object> {
  const others = configuration().get<{ providers?: Record<string, Provider>; completion?: object }>('settings') ?? {};
  const providers = { ...others.providers };
  for (const [name, provider] of Object.entries(configuredProviders())) {
    const key = await secrets.get(keyName(name));
    providers[name] = { ...providers[name], ...provider, ...(key && { api_key: key }) };
  }
  const model = configuration().get<string>('model')?.trim();
  const completionModel = configuration().get<string>('completion.model')?.trim();
  const completion = { ...others.completion, ...(completionModel && { model: completionModel }) };
  return { ...others, ...(model && { model }), completion, providers };
}
