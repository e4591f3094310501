export const cart = `export interface Item {
  name: string;
  cents: number;
  quantity: number;
}

export function subtotal(items: Item[]): number {
  return items.reduce((sum, item) => sum + item.cents, 0);
}

export function shipping(cents: number): number {
  return cents >= 5000 ? 0 : 499;
}

export function total(items: Item[], discount = 0): number {
  const goods = subtotal(items) * (1 - discount);
  return goods + shipping(goods);
}
`;

export const project = {
  'tsconfig.json': '{"compilerOptions": {"strict": true, "lib": ["es2020"]}}\n',
  'src/cart.ts': cart,
  'src/checkout.ts': "import { total } from './cart';\n\nexport const empty = total([]);\n",
  'src/closed.ts': 'export const one = 1;\n',
  'site.css': 'a {\n  color: red;\n}\nb {}\n',
  'notes.txt': 'milk\n',
  'my list.txt': 'apples and pears\n',
  // A repository must not be able to choose the program or the permissions.
  '.vscode/settings.json': JSON.stringify({
    'agent-ls.path': '/nowhere/agent-ls',
    'agent-ls.settings': { approval: { auto: 'high' } },
  }),
};

/** Each story changes files of its own. */
export const twoFolders = {
  'api/src/cart.ts': cart,
  'api/src/index.ts': 'export const side = "server";\n',
  'api/.agents/commands/changelog.md': '---\ndescription: Add a line to the changelog\n---\nNote $ARGUMENTS briefly.\n',
  'api/.agents/skills/change-prices/SKILL.md':
    '---\nname: change-prices\ndescription: How prices are stored and rounded\n---\nUse whole cents.\n',
  'api/suggested.txt': '\r\n\tend\r\n',
  'api/switched.txt': '\n',
  'web/src/index.ts': 'export const side = "browser";\n',
  'web/tsconfig.json': project['tsconfig.json'],
  'web/src/price.ts': 'export const price = (cents: number) => cents / 100;\n',
  'web/src/page.ts': "import { price } from './price';\n\nexport const text = price(100);\n",
  ...Object.fromEntries(
    ['retry', 'selection', 'attached', 'pending', 'running', 'diff', 'inline', 'undone', 'rewind'].map((name) => [
      `api/${name}.txt`,
      'one\ntwo\nthree\nfour\nfive\nsix\nseven\neight\nnine\nten\n',
    ]),
  ),
};
