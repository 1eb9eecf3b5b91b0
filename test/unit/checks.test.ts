import { expect, test } from 'vitest';
import { checksIn } from '#core/changes/checks.ts';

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
