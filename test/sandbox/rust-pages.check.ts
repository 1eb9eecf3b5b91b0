// npm run test:sandbox, which needs Rust anyway. Without its documentation this fails: rustup component add rust-docs
import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { userInfo } from 'node:os';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { bench, sharesOf } from '../support/fetching.ts';
import { startSite } from '../support/site.ts';

test.each(['fs/struct.File.html', 'time/struct.Instant.html', 'sync/struct.Mutex.html', 'vec/struct.Vec.html'])(
  "Rust's %s keeps every heading, block of code and table, at under a third of its size",
  async (file) => {
    // Tests have a scratch home, and the toolchain is in the real one.
    const env = { RUSTUP_HOME: join(userInfo().homedir, '.rustup'), RUSTUP_AUTO_INSTALL: '0', ...process.env };
    const toolchain = execFileSync('rustc', ['--print', 'sysroot'], { env, encoding: 'utf8' }).trim();
    const html = readFileSync(join(toolchain, 'share/doc/rust/html/std', file), 'utf8');
    const site = await startSite({ [`/${file}`]: html });
    const { get, context } = bench(site.rule);
    const { text, full_output } = await get(`${site.url}/${file}`);
    const markdown = full_output ? String(context.folder.readArtifact(full_output)) : text;
    expect(sharesOf(file, html, markdown).ofPage).toBeLessThan(1 / 3);
  },
);
