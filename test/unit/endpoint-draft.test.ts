import { expect, test } from 'vitest';
import { presets } from '#core/models/setup/probe.ts';
import { draftOf, withAddress, withKey, withPreset } from '../../src-renderer/settings/endpoint-draft.ts';

const { generator: rows } = presets();
const row = (name: string) => rows.find(({ id }) => id === name);
const sharedForm = `sk-${'0a'.repeat(16)}`;

test.each([
  [' sk-ant-api03-abc\n', 'anthropic'],
  ['sk-proj-abc', 'openai'],
  ['sk-or-v1-abc', 'openrouter'],
  ['AIzaabc', 'gemini'],
  ['gsk_abc', 'groq'],
  ['xai-abc', 'xai'],
  [sharedForm, undefined],
  ['aZ'.repeat(16), 'mistral'],
  ['0a'.repeat(16), undefined],
  ['who-knows', undefined],
])('the key %j is taken for %s', (key, provider) => {
  const earlier = withKey(draftOf(), 'gsk_earlier', rows);
  expect(withKey(earlier, key, rows)).toMatchObject({ provider, baseUrl: row(provider)?.baseUrl ?? '' });
});

test('a key stays with the address that the user gave, and does not follow to another provider', () => {
  const gateway = withAddress(draftOf(), 'https://gateway.example.org', rows);
  expect(withKey(gateway, 'sk-ant-abc', rows).baseUrl).toBe('https://gateway.example.org');
  expect(withPreset(withKey(draftOf(), 'sk-ant-abc', rows), row('groq'), rows).key).toBe('');
  expect(withPreset(withKey(draftOf(), sharedForm, rows), row('qwen'), rows).key).toBe(sharedForm);
});

test('a new address drops the model and the kind that came with the old one', () => {
  const saved = draftOf({ provider: 'openai', baseUrl: 'https://api.openai.com/v1', model: 'gpt-6-sol' });
  expect(withAddress(saved, 'http://desk.local/v1', rows)).toMatchObject({ provider: undefined, model: '' });
  expect(withAddress(saved, 'https://api.openai.com/v2', rows)).toMatchObject({
    provider: 'openai',
    model: 'gpt-6-sol',
  });
});
