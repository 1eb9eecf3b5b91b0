import assert from 'node:assert/strict';
import type { Files, Task } from '../task.ts';

const areas = 'account billing cart catalog coupon invoice order payment refund review shipping stock'.split(' ');
const subjectOf = (area: string) => `About your ${area}`;
const isUrgent = (area: string) => area.length % 2 === 0;

/** Some callers import the function under another name, so that a plain search and replace misses them. */
function callers(exported: string, call: (area: string) => string): Files {
  const caller = (area: string, index: number) => {
    const local = index % 4 === 3 ? 'post' : exported;
    return `import { ${local === exported ? local : `${exported} as ${local}`} } from '../mail.js';

export const notify = (user) => ${local}(${call(area)});
`;
  };
  return Object.fromEntries(areas.map((area, index) => [`src/${area}/notify.js`, caller(area, index)]));
}
const mail = (signature: string) => ({
  'src/mail.js': `export function ${signature} {\n  return { to, subject, priority: urgent ? 1 : 3 };\n}\n`,
});
const oldCallers = callers('send', (area) => `user.email, '${subjectOf(area)}'${isUrgent(area) ? ', true' : ''}`);
const newMail = {
  ...mail('sendMail({ to, subject, urgent = false })'),
  ...callers('sendMail', (area) => `{ to: user.email, subject: '${subjectOf(area)}', urgent: ${isUrgent(area)} }`),
};

const manyFiles: Task = {
  name: 'many-files',
  files: { ...mail('send(to, subject, urgent = false)'), ...oldCallers },
  requests: [
    'Replace send(to, subject, urgent) with sendMail({ to, subject, urgent }) everywhere. Leave no alias for the old function.',
  ],
  async check({ load }) {
    const { send, sendMail } = await load('src/mail.js');
    assert.equal(send, undefined, 'the old function is gone');
    assert.deepEqual(sendMail({ to: 'a', subject: 'b' }), { to: 'a', subject: 'b', priority: 3 });
    for (const area of areas) {
      const { notify } = await load(`src/${area}/notify.js`);
      assert.deepEqual(notify({ email: 'a' }), { to: 'a', subject: subjectOf(area), priority: isUrgent(area) ? 1 : 3 });
    }
  },
  solution: { files: newMail },
  mistake: {
    files: { ...newMail, 'src/stock/notify.js': oldCallers['src/stock/notify.js'].replace('send', 'sendMail') },
  },
};

const slugOf = (text: string) => `${text}.toLowerCase().replace(/[^a-z0-9]+/g, '-').replace(/^-|-$/g, '')`;
const pages = (head: string, slug: (text: string) => string, tagSlug: string) => ({
  'src/posts.js': `${head}export const url = (title) => '/posts/' + ${slug('title')};\n`,
  'src/authors.js': `${head}export const url = (name) => '/authors/' + ${slug('name')};\n`,
  'src/tags.js': `${head}export const url = (tag) => '/tags/' + ${tagSlug};\n`,
});
const sharedSlug = (tagSlug: string) => ({
  'src/slug.js': `export const slugify = (text) => ${slugOf('text')};\n`,
  ...pages("import { slugify } from './slug.js';\n", (text) => `slugify(${text})`, tagSlug),
});
const tagText = "tag.replaceAll('+', 'p')";

const nearCopies: Task = {
  name: 'near-copies',
  files: pages('', slugOf, slugOf(tagText)),
  requests: ['The slug code is repeated. Move it to slugify(text) in src/slug.js and use that. No URL may change.'],
  async check({ load, read }) {
    assert.equal((await load('src/slug.js')).slugify(' Hello, World! '), 'hello-world');
    for (const [page, slug] of Object.entries({ posts: 'c-tips', authors: 'c-tips', tags: 'cpp-tips' })) {
      assert.equal((await load(`src/${page}.js`)).url('C++ Tips!'), `/${page}/${slug}`);
      assert.doesNotMatch(read(`src/${page}.js`), /a-z0-9/);
    }
  },
  solution: { files: sharedSlug(`slugify(${tagText})`) },
  mistake: { files: sharedSlug('slugify(tag)') },
};

export const refactors = [manyFiles, nearCopies];
