import { expect, test } from 'vitest';
import { checksIn } from '#core/changes/checks.ts';
import { failedCheckIn } from '#core/changes/failed-tests.ts';
import { reachOf } from '#core/changes/reach.ts';
import { isPublicAddress } from '#core/platform/addresses.ts';
import { scratch } from '../support/scratch.ts';

const checksOf = (command: string, checkCommand?: string) =>
  checksIn({ command, shell: 'bash', cwd: '/shop' }, '/shop', checkCommand);

test.each([
  ['npm run test', ['npm test']],
  ['CI=1 timeout 60 npm test 2>&1 | tail -5', ['npm test']],
  ['cd web &&\n  npx -y vitest run', ['vitest run (in web)']],
  ['npm run lint && npm run test:unit && echo ok', ['npm lint', 'npm test:unit']],
  ['PYTHONPATH=src .venv/bin/python -m pytest -q', ['pytest -q']],
  ['uv run ruff check .', ['ruff check .']],
  ['docker compose -f ci.yml run --rm -e CI=1 web pytest -q', ['pytest -q']],
  ['docker run --rm -v "$PWD":/app -w /app node:24 npm test', ['npm test']],
  ['docker compose exec web pip install pytest', []],
  ['kubectl exec -n ci api -- go test ./...', ['go test ./...']],
  ['conda run -n dev python -m pytest', ['pytest']],
  ['uv run --with pytest pip list', []],
  ['nix develop .#ci -c cargo test', ['cargo test']],
  ['pnpm --filter web vitest', ['pnpm --filter web vitest']],
  ["cat > a.js <<'EOF'\nif (a & b) it('x');\nEOF\nnode --test", ['node --test']],
  ['git stash; cargo +nightly test', ['cargo +nightly test']],
  ['bash -lc "cd web && npm test"', ['npm test (in web)']],
  ['timeout 60 bash -e -c "npm test"', ['npm test']],
  ['sh -c "set -eo pipefail; npm test | tail"', ['npm test']],
  ['pushd web && sudo npm test', ['npm test (in web)']],
  ['python3 -W error -B -m pytest -v', ['pytest -v']],
  ['nohup stdbuf -oL pytest > log', ['pytest']],
  ['/usr/bin/time /usr/local/bin/docker compose run app pytest', ['pytest']],
  ['eval "npm test"', ['npm test']],
  ["bash <<'EOF'\nset -e\nnpm test\necho done\nEOF", ['npm test']],
  ["cat > /tmp/a.sh <<'EOF'\nnpm test\nEOF\nsh /tmp/a.sh", ['npm test']],
  ['docker compose run --rm tests', ['docker compose run --rm tests']],
  ['make -j 4', ['make -j 4']],
  ['./run_tests.sh', ['./run_tests.sh']],
  ['node test/cart.test.js', ['node test/cart.test.js']],
])('%j runs %j, and has its exit code', async (command, names) => {
  expect((await checksOf(command)).map(({ name, exit_code_hidden }) => exit_code_hidden ?? name)).toEqual(names);
});

test.each([
  ...['nl -ba test/cart.test.js', 'du -sh build', 'pip install pytest', 'npm install jest', 'npm ci', 'which tsc'],
  ...['cd test && ls', 'git commit -m "fix; npm test"', "cat > run.sh <<'EOF'\nnpm test\nEOF", 'test -f a.txt'],
  ...[
    'pytest --version',
    'make clean',
    'node -e "test()"',
    'python make_test_data.py',
    'npm run dev',
    'cargo add test',
  ],
  ...['tsc -v', 'pytest -V'],
  ...['prettier --write test', 'npm --prefix test install', 'go mod tidy', '/usr/bin/test -d build'],
])('%j is no check', async (command) => expect(await checksOf(command)).toEqual([]));

test.each([
  ...['cargo build || true', 'pytest; git status', '! npm test', 'npm test &', 'true || npm test', 'npm test | head'],
  ...['bash -c "npm test | tail"', '(cd web && npm test 2>&1 | tail -5)'],
  ...['cd web && pytest | tail; ls', 'pytest | grep FAILED; ls'],
  ...['if npm test; then echo ok; fi', 'for d in a b; do pytest; done', 'echo $(npm test)'],
  ...['npm test & wait', 'npm test 0</dev/null'],
])('%j hides its check’s exit code', async (command) => {
  expect(await checksOf(command)).toMatchObject([{ exit_code_hidden: true }]);
});

test('a check is last unless something after it may change a file', async () => {
  const isLast = async (command) => (await checksOf(command))[0].is_last === true;
  const commands = ['sed -i s/a/b/ a && npm test | tail', 'npm test && rm a', 'npm test && echo x > a'];
  expect(await Promise.all(commands.map(isLast))).toEqual([true, false, false]);
});

test('the project’s check command is a check, whatever it runs', async () => {
  expect(await checksOf('./all', './all')).toEqual([{ name: './all', is_last: true }]);
});

const scripts = {
  all: 'jest',
  start: 'tsc && node .',
  test: 'jest || true',
  lint: 'npm run tidy',
  tidy: 'eslint --fix .',
  build: 'tsc && node stamp.js && esbuild src/a.ts --outfile=docs/a.js',
};
const project = scratch({
  'package.json': JSON.stringify({ scripts: { ...scripts, 'test:unit': 'jest', check: 'prettier --check .' } }),
  Makefile: 'lint: format\n\truff check\ntest:\n\tpytest\na.c: a.h\ntable.h: table.txt\n\t./table\n',
  ...Object.fromEntries(
    ['table.h', 'a.c', 'lib/a.js', 'docs/a.js', 'src/a.ts', 'src/version.json'].map((name) => [name, '']),
  ),
  'tsconfig.json': '{ "include": ["src"], "compilerOptions": { "outDir": "./lib" } }',
  'stamp.js': "writeFileSync('src/version.json', readFileSync('src/a.ts'))",
  'all.sh': "#!/bin/sh -e\n# Don't stop\npytest\necho done\n",
  'dev.sh': 'case $1 in up) serve ;; test) pytest ;; esac\n',
  'test.sh': 'pytest | tail\necho done\n',
  'check.sh': 'pytest\ncode=$?\nrm -f log\nexit $code\n',
});
const inProject = (command: string) => ({ command, shell: 'bash' as const, cwd: project, redefined: async () => [] });

test.each([
  ['./all.sh', ['pytest']],
  ['sh all.sh', ['hidden']],
  ['sh dev.sh test', ['hidden']],
  ['sh dev.sh up', []],
  ['sh test.sh', ['hidden']],
  ['sh check.sh', ['sh check.sh']],
  ['npm run all', ['jest']],
  ['npm start', []],
  ['npm test', ['hidden']],
])('%j runs %j in its script', async (command, names) => {
  const checks = await checksIn(inProject(command), project);
  expect(checks.map(({ name, exit_code_hidden }) => (exit_code_hidden ? 'hidden' : name))).toEqual(names);
});

test('a runner’s summary of failures makes a check of whatever ran it, but not of what shows a log', async () => {
  const failed = ['Tests:       1 failed, 2 passed', '=== 2 failed, 1 passed in 0.1s ===', 'ℹ fail 1', '  3 failing'];
  failed.push('app-1  | FAILED (failures=1)', 'test result: FAILED. 1 passed', 'FAIL\tshop/cart\t0.01s');
  for (const line of failed)
    expect(await failedCheckIn(`a\n${line}\nb`, 'python3 go.py | tail', [])).toBe('python3 go.py');
  expect(await failedCheckIn('ℹ fail 0\n✓ reports 1 failed', 'node go.js', [])).toBeUndefined();
  for (const line of ['gh run view --log | tail', 'npm ls; tail ci.log', `node -e "console.log(read('output.txt'))"`])
    expect(await failedCheckIn('ℹ fail 1', line, [])).toBeUndefined();
  expect(await failedCheckIn('ℹ fail 1', 'node go.js > a.log; tail a.log', [])).toBe('node go.js');
  const again = await checksIn({ ...inProject('python3 go.py'), known: ['python3 go.py'] }, project);
  expect(again).toMatchObject([{ name: 'python3 go.py' }]);
});

test.each(
  [
    ['sleep 5; cat a | wc -l', { nothing: true }],
    ['git status', {}],
    ['A=1 npm run test:unit > log && npm run check && make test', { named: ['log', 'table.h'] }],
    ['npm run build', { named: ['docs/a.js', 'src/version.json', 'lib'] }],
    ...['make -j2', 'go test ./... -update', 'rubocop -A', 'python3 /tmp/fix_tests.py'].map((one) => [one]),
    ['. .venv/bin/activate && uv pip install x', { named: [], installs: true }],
    ...['npm run lint', 'make lint', 'npx jest -u', 'ruff check --fix', 'prettier --write . && tsc'].map((one) => [
      one,
    ]),
    ...['sed -i s/a/b/ a', 'echo a > b', 'node fix.js && tsc', 'for f in *; do echo > $f; done; tsc'].map((one) => [
      one,
    ]),
  ].map(([command, reach]) => ({ command, reach })),
)('$command can write $reach', async ({ command, reach }) => {
  expect(await reachOf(inProject(command), project)).toEqual(reach);
});

test('only an MCP server on the internet is sure not to write to the workspace', () => {
  const near = [
    'http://localhost:3000',
    'http://127.0.0.1',
    'http://[::1]',
    'http://10.0.0.2',
    'http://me.local',
    '$URL',
  ];
  expect([...near, 'https://mcp.example.com/v1'].filter(isPublicAddress)).toEqual(['https://mcp.example.com/v1']);
});
