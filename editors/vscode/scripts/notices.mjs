import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { root } from './build.mjs';

/** Writes out the licence of each package that has a file among `inputs`. */
export function notices(inputs) {
  const folders = new Set(inputs.map((input) => /^.*node_modules\/(@[^/]+\/)?[^/]+/.exec(input)?.[0]).filter(Boolean));
  const sections = [...folders].sort().map((folder) => {
    const read = (file) => readFileSync(join(root, folder, file), 'utf8').trim();
    const { name, version, license } = JSON.parse(read('package.json'));
    const files = readdirSync(join(root, folder)).filter((file) => /^(licen[cs]e|copying|notice)/i.test(file));
    if (files.length === 0) throw new Error(`${name} is bundled, but has no licence file to pass on.`);
    return `${name} ${version} (${license})\n\n${files.map(read).join('\n\n')}\n`;
  });
  return [
    'The extension and its webview include these packages, minified and otherwise unchanged.\n',
    ...sections,
  ].join(`\n${'-'.repeat(80)}\n\n`);
}
