import js from '@eslint/js';
import globals from 'globals';
import ts from 'typescript-eslint';

/** What each folder of src/ may import. `cli` wires everything together and may import all. */
const LAYERS = {
  model: [],
  ledger: ['model'],
  plan: ['model', 'ledger'],
  cost: ['model', 'ledger', 'plan'],
  outcome: ['model', 'ledger', 'plan', 'cost'],
  explain: ['model', 'ledger', 'plan', 'cost', 'outcome'],
  pass: ['model', 'ledger', 'plan', 'cost', 'outcome', 'explain'],
  net: ['model'],
  kube: ['model', 'net'],
  aws: ['model', 'net'],
  sandbox: ['model'],
  report: ['model'],
};

const importDirection = Object.entries(LAYERS).map(([layer, allowed]) => {
  const banned = [...Object.keys(LAYERS), 'cli'].filter((other) => other !== layer && !allowed.includes(other));
  const patterns = [
    { regex: `^(\\.\\./)+(${banned.join('|')})/`, message: `${layer} may import: ${allowed.join(', ') || 'nothing'}.` },
  ];
  if (layer === 'model') patterns.push({ regex: '^(?!\\.|zod(/|$))', message: 'model imports only zod.' });
  return { files: [`src/${layer}/**`], rules: { 'no-restricted-imports': ['error', { patterns }] } };
});

export default ts.config(
  { ignores: ['dist', '.tools', 'reports'] },
  js.configs.recommended,
  ts.configs.recommended,
  { languageOptions: { globals: globals.node } },
  { files: ['**/*.cjs'], rules: { '@typescript-eslint/no-require-imports': 'off' } },
  {
    files: ['src/**/*.ts'],
    extends: [ts.configs.recommendedTypeChecked],
    languageOptions: { parserOptions: { projectService: true } },
    rules: {
      '@typescript-eslint/explicit-function-return-type': ['error', { allowExpressions: true }],
      '@typescript-eslint/switch-exhaustiveness-check': 'error',
      eqeqeq: 'error',
    },
  },
  ...importDirection,
  {
    files: ['src/**/*.ts'],
    ignores: ['src/cli/**'],
    rules: {
      'no-restricted-globals': ['error', { name: 'process', message: 'Only cli reads the environment.' }],
      'no-restricted-syntax': [
        'error',
        {
          selector:
            "MemberExpression[object.name='Date'][property.name='now'], NewExpression[callee.name='Date'][arguments.length=0]",
          message: 'Only cli reads the clock; take a Clock.',
        },
      ],
    },
  },
);
