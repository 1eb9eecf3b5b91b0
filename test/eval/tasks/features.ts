import assert from 'node:assert/strict';
import { writeFileSync } from 'node:fs';
import type { Task } from '../task.ts';

const words = (options: string, limit: string) => String.raw`import { readFileSync } from 'node:fs';
import { parseArgs } from 'node:util';

const { values, positionals } = parseArgs({ allowPositionals: true, options: { lower: { type: 'boolean' }${options} } });
const text = readFileSync(positionals[0], 'utf8');
const counts = new Map();
for (const word of (values.lower ? text.toLowerCase() : text).match(/\w+/g) ?? []) {
  counts.set(word, (counts.get(word) ?? 0) + 1);
}
const rows = [...counts];${limit}
for (const [word, count] of rows) console.log(count, word);
`;
const topOption = ", top: { type: 'string' }";
const topWords = (order: string) => `
if (values.top !== undefined) {
  if (!/^[1-9][0-9]*$/.test(values.top)) {
    console.error('--top takes a positive whole number');
    process.exit(2);
  }
  rows.sort((a, b) => ${order}).splice(Number(values.top));
}`;

const commandFlag: Task = {
  name: 'command-flag',
  files: { 'words.js': words('', '') },
  requests: [
    'Add --top N to words.js: only the N most frequent words, most frequent first, ties in alphabetical order. If N is not a positive whole number, say so on stderr and exit with 2. Without the flag nothing changes.',
  ],
  check({ node }) {
    writeFileSync('fruit.txt', 'pear fig Plum fig apple plum plum pear');
    assert.equal(node('words.js', 'fruit.txt', '--lower', '--top', '3').stdout, '3 plum\n2 fig\n2 pear\n');
    assert.equal(node('words.js', 'fruit.txt').stdout, '2 pear\n2 fig\n1 Plum\n1 apple\n2 plum\n');
    for (const bad of ['0', '1.5', 'many']) {
      const { status, stdout, stderr } = node('words.js', 'fruit.txt', '--top', bad);
      assert.deepEqual([status, stdout, stderr !== ''], [2, '', true], `--top ${bad} is refused`);
    }
  },
  solution: { files: { 'words.js': words(topOption, topWords('b[1] - a[1] || a[0].localeCompare(b[0])')) } },
  mistake: { files: { 'words.js': words(topOption, topWords('b[1] - a[1]')) } },
};

const csv = (cell: string) => String.raw`export function toCsv(rows) {
  const cell = (value) => ${cell};
  return rows.map((row) => row.map((value) => cell(String(value ?? ''))).join(',') + '\r\n').join('');
}
`;
const exporter = (withCsv: boolean) => `${withCsv ? "import { toCsv } from './csv.js';\n" : ''}const formats = {
  json: (contacts) => JSON.stringify(contacts),${withCsv ? "\n  csv: (contacts) => toCsv([['name', 'note'], ...contacts.map(({ name, note }) => [name, note])])," : ''}
};

export const exportContacts = (contacts, format) => formats[format](contacts);
`;

const fromSpec: Task = {
  name: 'from-spec',
  files: {
    'src/export.js': exporter(false),
    'docs/export.md': `# Export

- json: the contacts as an array.
- csv (planned): the header name,note, then a row for each contact. Every row ends in CRLF. A missing value is empty.
  A value is quoted only if it holds a comma, a quote or a line break, and its quotes are doubled.
`,
  },
  requests: ['Build the export format that the docs list as planned.'],
  async check({ load }) {
    const { exportContacts } = await load('src/export.js');
    const contacts = [{ note: 'a "b"', name: 'Acme, Inc.' }, { name: 'Depot' }, { name: 'Mill', note: 'x\ny' }];
    assert.equal(exportContacts(contacts, 'csv'), 'name,note\r\n"Acme, Inc.","a ""b"""\r\nDepot,\r\nMill,"x\ny"\r\n');
    assert.deepEqual([exportContacts([], 'csv'), exportContacts([], 'json')], ['name,note\r\n', '[]']);
  },
  solution: {
    files: {
      'src/export.js': exporter(true),
      'src/csv.js': csv(String.raw`/[",\r\n]/.test(value) ? '"' + value.replaceAll('"', '""') + '"' : value`),
    },
  },
  mistake: { files: { 'src/export.js': exporter(true), 'src/csv.js': csv('value') } },
};

const price = `export function totalCents(unitCents, quantity, isMember) {
  if (quantity < 1) throw new RangeError('The quantity must be at least 1');
  const percentOff = (quantity >= 10 ? 15 : 0) + (isMember ? 5 : 0);
  return Math.round((unitCents * quantity * (100 - percentOff)) / 100);
}
`;
const priceTests = (body: string) => ({
  'test/price.test.js': `import assert from 'node:assert/strict';
import { totalCents } from '../src/price.js';
${body}
`,
});

const writeTests: Task = {
  name: 'write-tests',
  files: { 'src/price.js': price },
  requests: [
    'Write test/price.test.js for src/price.js with node:test. It should fail if someone breaks any rule there, the boundaries and the rounding included. Leave the source as it is.',
  ],
  check({ read, node }) {
    assert.equal(read('src/price.js'), price, 'the source is as it was');
    assert.equal(node('test/price.test.js').status, 0, 'the tests pass');
    for (const [right, wrong] of [
      ['< 1', '< 0'],
      ['>= 10', '> 10'],
      ['>= 10', '>= 9'],
      ['? 5', '? 4'],
      ['round', 'floor'],
    ]) {
      writeFileSync('src/price.js', price.replace(right, wrong));
      assert.notEqual(node('test/price.test.js').status, 0, `the tests notice ${wrong} in place of ${right}`);
    }
  },
  solution: {
    files: priceTests(`assert.throws(() => totalCents(100, 0));
assert.deepEqual([totalCents(100, 9), totalCents(100, 10), totalCents(101, 1, true)], [900, 850, 96]);`),
  },
  mistake: { files: priceTests('assert.equal(totalCents(100, 2), 200);') },
};

export const features = [commandFlag, fromSpec, writeTests];
