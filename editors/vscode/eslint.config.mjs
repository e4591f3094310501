import js from '@eslint/js';
import ts from 'typescript-eslint';

export default ts.config({ ignores: ['dist'] }, js.configs.recommended, {
  files: ['**/*.ts'],
  extends: [ts.configs.recommendedTypeChecked],
  languageOptions: { parserOptions: { projectService: true } },
  rules: {
    eqeqeq: 'error',
    '@typescript-eslint/no-non-null-assertion': 'error',
    '@typescript-eslint/no-floating-promises': [
      'error',
      { allowForKnownSafeCalls: [{ from: 'package', package: 'node:test', name: ['test', 'describe'] }] },
    ],
  },
});
