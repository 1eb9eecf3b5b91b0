import { join } from 'node:path';
import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { secretsInFile } from '#core/platform/secret-values.ts';
import { mask, Secrets } from '#core/platform/secrets.ts';
import { byteLength, firstBytes, keepEnds, lastBytes } from '#core/platform/text.ts';
import { SecretFiles } from '#core/policy/secret-files.ts';
import { clip } from '#shared/format.ts';
import { scratch } from '../support/scratch.ts';

test('secret-named variables and headers are masked, and what only names a secret is not', () => {
  const secrets = new Secrets();
  secrets.addNamed({
    GITHUB_TOKEN: 'ghp_0123456789abcdef',
    PGPASSWORD: 'correct horse battery',
    Authorization: 'Bearer abcdefghijklmnop',
    SHORT_TOKEN: 'short',
    KEYBOARD_LAYOUT: 'united-kingdom-extended',
    SSH_KEY: process.execPath,
  });
  const plain = `short united-kingdom-extended ${process.execPath} token = os.getenv("GITHUB_TOKEN")`;
  expect(secrets.redact(`ghp_0123456789abcdef|correct horse battery|abcdefghijklmnop|${plain}`)).toBe(
    `${mask}|${mask}|${mask}|${plain}`,
  );
});

test('each line of a secret of several lines is masked in a numbered listing', () => {
  const secrets = new Secrets();
  secrets.add('-----BEGIN KEY-----\nAAAAB3NzaC1yc2EAAAAD\nAQABAAABgQC7vbqajDhA\n-----END KEY-----');
  expect(secrets.redact('2|AAAAB3NzaC1yc2EAAAAD\n3|AQABAAABgQC7vbqajDhA')).toBe(`2|${mask}\n3|${mask}`);
});

test('a secret is masked in an address, and in base64 wherever it begins', () => {
  const secrets = new Secrets();
  const value = 'x7Kq/92Lm+Pz04 w5Rt8=';
  secrets.add(value);
  expect(secrets.redact(`?key=${encodeURIComponent(value)}`)).toBe(`?key=${mask}`);
  for (const user of ['me:', 'you:', 'them:']) {
    const rest = secrets.redact(btoa(user + value)).split(mask);
    expect(rest).toHaveLength(2);
    expect(rest.join('').length).toBeLessThanOrEqual(12);
  }
});

test('a subfolder of a repository learns the secrets of the folders beside it', async () => {
  const top = scratch({ '.git/HEAD': '', 'web/a.ts': '', 'api/config/.env': 'DB_PASSWORD=x7Kq92LmPz04w5\n' });
  const secrets = new Secrets();
  await new SecretFiles(join(top, 'web'), secrets).catchUp();
  expect(secrets.redact('x7Kq92LmPz04w5')).toBe(mask);
});

test('a stream is masked just as its whole text is, wherever it is split', async () => {
  const values = ['abababababab', 'abababababab-longer', 'sk-0123456789abcdef'];
  const pieces = fc.array(fc.constantFrom(...values, 'ab', 'sk-', ' ', '\n', '-long'), { maxLength: 12 });
  await fc.assert(
    fc.property(pieces, fc.array(fc.integer({ min: 1, max: 15 }), { minLength: 1 }), (parts, sizes) => {
      const secrets = new Secrets();
      for (const value of values) secrets.add(value);
      const text = parts.join('');
      const stream = secrets.stream();
      let masked = '';
      for (let at = 0, turn = 0; at < text.length; at += sizes[turn++ % sizes.length]) {
        masked += stream.push(text.slice(at, at + sizes[turn % sizes.length]));
      }
      expect(masked + stream.end()).toBe(secrets.redact(text));
    }),
    { numRuns: 500 },
  );
});

test('the marker says how much was really left out', () => {
  const [start, marker, end] = keepEnds('x'.repeat(201), 200).split('\n');
  expect(marker).toBe(`[… ${201 - start.length - end.length} B omitted …]`);
});

test('text is cut between whole characters and within its limit', async () => {
  await fc.assert(
    fc.property(
      fc.string({ unit: fc.constantFrom('a', 'é', '你', '🧗'), maxLength: 150, size: 'max' }),
      fc.integer({ min: 40, max: 200 }),
      (text, limit) => {
        for (const cut of [firstBytes(text, limit), lastBytes(text, limit), keepEnds(text, limit)]) {
          expect([cut.isWellFormed(), cut.includes('\uFFFD'), byteLength(cut) <= limit]).toEqual([true, false, true]);
        }
        expect(clip(text, limit).isWellFormed()).toBe(true);
      },
    ),
  );
});

test.each([
  ['SONAR_PROJECT_KEY', 'payment-service', false],
  ['CACHE_KEY', 'com.acme:BillingService-v2', false],
  ['SECRET_NAME', 'production/database', false],
  ['DB_PASSWORD', 'payment-service', true],
  ['OPENAI_API_KEY', 'payment-service', true],
  ['STRIPE_KEY', 'sk-live-abcdefgh', true],
  ['DEPLOY_KEY', 'x7Kq92LmPz04Tb', true],
  ['DEPLOY_KEY', 'qwhdkfuensmcbxyt', true],
  ['AWS_ACCESS_KEY_ID', 'AKIAIOSFODNN7EXAMPLE', true],
])('%s=%s is masked: %s', (name, value, isMasked) => {
  const secrets = new Secrets();
  secrets.addNamed({ [name]: value });
  expect(secrets.redact(value)).toBe(isMasked ? mask : value);
});

test("an event's text and arguments are masked, and its ids, paths and hashes are not", () => {
  const secret = '0123456789abcdef';
  const secrets = new Secrets();
  secrets.add(secret);
  const kept = { call_id: secret, workspace: `/a/${secret}`, change: { path: secret, after: secret }, files: [secret] };
  const event = (text: string) => ({ ...kept, text, calls: [{ arguments: { id: text, more: { path: [text] } } }] });
  expect(JSON.parse(secrets.stringifyEvent(event(secret)))).toEqual(event(mask));
});

test.each([
  ['MYSQL_PWD', 'correct-horse-battery', 'correct-horse-battery', mask],
  ['MYSQL_PWD', 'hunter2', 'MYSQL_PWD=hunter2, says hunter2', `MYSQL_PWD=${mask}, says hunter2`],
  [
    'DATABASE_URL',
    'mysql://me:p%40ss-w0rd-long@db/shop',
    'me:p%40ss-w0rd-long@db p@ss-w0rd-long',
    `me:${mask}@db ${mask}`,
  ],
  ['DSN', 'Server=db;Password=s3cr3t;', 'Password=s3cr3t;', `Password=${mask};`],
  ['DATABASE_URL', 'postgres://postgres:postgres@db', 'postgres://postgres:postgres@db', undefined],
  ['OLDPWD', '/gone/some-folder', '/gone/some-folder', undefined],
])('with %s=%s, %j is masked as far as it is secret', (name, value, text, expected) => {
  const secrets = new Secrets();
  secrets.addNamed({ [name]: value });
  expect(secrets.redact(text)).toBe(expected ?? text);
});

test.each([
  ['export TOKEN="abc def ghi jkl" # mine', 'abc def ghi jkl'],
  ['SESSION_SECRET=plain-words-only # mine', 'plain-words-only'],
  ['# OLD=AKIAI44QH8DHBEXAMPLE', 'AKIAI44QH8DHBEXAMPLE'],
  ['HOOK=https://hooks.example.test/services/T0/x7Kq92LmPz04Tb', 'x7Kq92LmPz04Tb'],
  ['//registry.example.test:8080/:_authToken=npm_abcdefghijkl', 'npm_abcdefghijkl'],
  ['machine example.test login me password open-sesame-1234', 'open-sesame-1234'],
  ['db:5432:shop:me:open-sesame-1234', 'open-sesame-1234'],
  ['{"user":"me","clientSecret":"open-sesame-1234"}', 'open-sesame-1234'],
  ['{"key": "-----BEGIN PRIVATE KEY-----\\nMIIEvQIBADANBgkq\\n-----END PRIVATE KEY-----\\n"}', 'MIIEvQIBADANBgkq'],
  ['0123456789abcdef0123456789abcdef\n', '0123456789abcdef0123456789abcdef'],
])('the secret file %j has the secret %s', (text, value) => {
  const secrets = new Secrets();
  secrets.addFound(secretsInFile(text));
  expect(secrets.redact(`<${value}>`)).toBe(`<${mask}>`);
});

test('plain words from an old secret file are masked only beside their name, and a key anywhere', () => {
  const secrets = new Secrets();
  const text = 'API_KEY=test-api-key\nTOKEN_KIND="refreshToken"\nSECRET=x7Kq92LmPz04';
  secrets.addFound(secretsInFile(text, { isOld: true }));
  expect(secrets.redact(text)).toBe(`API_KEY=${mask}\nTOKEN_KIND="${mask}"\nSECRET=${mask}`);
  expect(secrets.redact('refreshToken("test-api-key", "x7Kq92LmPz04")')).toBe(
    `refreshToken("test-api-key", "${mask}")`,
  );
});

test('the ordinary settings of a secret file stay as they are', () => {
  const text = `NODE_ENV=development
    API_URL=https://api.example.test/v1/organisations
    AUTH_TOKEN_URL=https://login.example.test/oauth/token
    MODEL=claude-sonnet-4-5-20250929
    GIT_SHA=0123456789abcdef0123456789abcdef01234567
    API_KEY=your-api-key-here
    POSTGRES_PASSWORD=postgres
    TOKEN_TTL=3600
    COOKIE_DOMAIN=app.example.test
    UPLOADS=/var/lib/payment-service
    -----BEGIN CERTIFICATE-----\nMIIDdzCCAl9gAwIBAgIEAgAAuTAN\n-----END CERTIFICATE-----`;
  const secrets = new Secrets();
  secrets.addFound(secretsInFile(text));
  expect(secrets.redact(text)).toBe(text);
});
