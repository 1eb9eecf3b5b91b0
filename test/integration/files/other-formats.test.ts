import { expect, test } from 'vitest';
import { attachmentText } from '#core/workspace/attachment-text.ts';
import { pdfOf } from '../../support/pdf.ts';
import { project } from '../../support/project.ts';
import { call, say } from '../../support/stand-in/index.ts';
import { fileBench } from './bench.ts';

const manual = pdfOf(['Getting started', 'Plug it in.'], ['Cleaning']);

test.each([
  ['Shift-JIS', Buffer.of(0x23, 0x93, 0xfa, 0x96, 0x7b, 0x0a)],
  ['Latin-1', Buffer.from('# café\n', 'latin1')],
])('%s is said not to be UTF-8, in a file and in an attachment', async (_, bytes) => {
  expect((await fileBench({ f: bytes }).read('f')).text).toMatch(/^\[This file is not UTF-8.*\n1\|#/);
  expect(await attachmentText('f', bytes)).toMatch(/^\[This file is not UTF-8.*\n#/);
});

test('a replacement character that a UTF-8 file really holds gets no remark', async () => {
  expect((await fileBench({ f: '\uFFFD' }).read('f')).text).toBe('1|\uFFFD');
  expect(await attachmentText('f', Buffer.from('\uFFFD'))).toBe('\uFFFD');
});

test('a PDF reads as its text, by range too, and reading it does not let write replace it', async () => {
  const { read, write } = fileBench({ 'a.pdf': manual });
  expect((await read('a.pdf')).text).toBe(
    '1|[Page 1 of 2]\n2|Getting started\n3|Plug it in.\n4|[Page 2 of 2]\n5|Cleaning',
  );
  expect((await read('a.pdf', [3, 3])).text).toBe('3|Plug it in.\n(5 lines in all)');
  expect((await write('a.pdf', 'Getting started')).status).toBe('error');
  expect(await attachmentText('a.pdf', manual)).toContain('Getting started\nPlug it in.');
});

test.each([
  ['with no text', pdfOf([]), /no text/],
  ['that is damaged', Buffer.from('%PDF-1.4\nnothing more'), /could not be read as a PDF/],
])('a PDF %s is an error that says so', async (_, bytes, message) => {
  expect(await fileBench({ f: bytes }).read('f')).toMatchObject({
    status: 'error',
    text: expect.stringMatching(message),
  });
  await expect(attachmentText('f', bytes)).rejects.toThrow(message);
});

test('the built command reads a PDF, and its stdout holds only events', async () => {
  const { run, seen } = await project({
    files: { 'a.pdf': manual },
    replies: [call('read', { path: 'a.pdf' }), say('Plug it in.')],
  });
  expect((await run('How do I start?')).result.status).toBe('completed');
  expect(seen()).toContain('2|Getting started');
});
