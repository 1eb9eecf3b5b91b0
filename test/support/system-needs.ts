export interface Need {
  system: 'Linux' | 'POSIX';
  why: string;
  /** A whole file below `test/`, or a file and then a part of the title of each test that is meant. */
  tests: string[][];
}

/**
 * The tests that cannot run on every system. Linux runs all of them, macOS the POSIX ones, and Windows none.
 * `selectByScript` in systems.ts adds those in which the model runs commands.
 */
export const needs: Need[] = [
  {
    system: 'Linux',
    why: 'only there can a variable name the store of certificate authorities.',
    tests: [['e2e/proxy.spec.ts', 'trusts an authority']],
  },
  {
    system: 'Linux',
    why: 'it starts bubblewrap.',
    tests: [
      ['integration/sandbox.test.ts'],
      ['integration/sandbox-network.test.ts'],
      ['integration/hard-links.test.ts'],
      ['integration/habits.test.ts', 'in the sandbox'],
      ['integration/fetch.test.ts', "the session's own server"],
    ],
  },
  {
    system: 'Linux',
    why: 'it uses prlimit, inotify, or a file name that is not UTF-8.',
    tests: [
      ['integration/changes/whole-turn.test.ts', 'no room on the disk', 'a disk that fills'],
      ['integration/changes/tracker.test.ts', 'more events than', 'not UTF-8'],
    ],
  },
  {
    system: 'Linux',
    why: 'only Linux tells that a process is reading its terminal.',
    tests: [['integration/shell.test.ts', 'takes it: read -p', 'takes it: name=']],
  },
  {
    system: 'POSIX',
    why: 'it is about bash, or about what bash did. PowerShell has its tests in test/windows.',
    tests: [
      ['integration/shell.test.ts'],
      ['integration/shell-approval.test.ts'],
      ['integration/processes.test.ts'],
      ['integration/terminal.test.ts'],
      ['integration/crash.test.ts'],
      ['integration/stored-format.test.ts'],
      ['e2e/dock.spec.ts', 'an approval takes no keys'],
      ['e2e/preview.spec.ts', 'without the sandbox: the pane'],
      [
        'integration/approval.test.ts',
        'runs unprompted',
        '" asks',
        'is not started to judge',
        'means the same to bash',
        'redirects without the sandbox',
        'in the sandbox',
        'a deny rule finds',
      ],
    ],
  },
  {
    system: 'POSIX',
    why: 'it prepares its files or its programs with sh.',
    tests: [
      ['integration/changes/tracker.test.ts'],
      ['integration/changes/undo.test.ts'],
      ['integration/changes/odd-files.test.ts'],
      [
        'integration/changes/whole-turn.test.ts',
        'a turn of shell work',
        'the review of a killed command',
        'behind a program',
      ],
      ['integration/staged-work.test.ts'],
      ['integration/damaged-log.test.ts'],
      ['integration/evaluation.test.ts'],
      ['integration/launch.test.ts'],
      ['integration/project-settings.test.ts'],
      ['integration/file-viewer.test.ts', 'the editor is found'],
      ['integration/git/pull-request.test.ts', 'without gh'],
      ['integration/git/worktrees.test.ts', 'the set-up command', 'killed while making or merging'],
      ['integration/mcp-command.test.ts', 'a check that fails'],
      ['integration/mcp-servers.test.ts', 'bad entries show', 'a wrapped server', 'nothing outlives'],
      ['e2e/mcp.spec.ts', 'a pasted config', 'a server that fails'],
    ],
  },
  {
    system: 'POSIX',
    why: 'Windows has no file modes, no pipes among files and no ulimit, and allows less in a name or a command line.',
    tests: [
      ['integration/changes/undo-properties.test.ts'],
      ['integration/cli.test.ts', 'bad input 7'],
      ['integration/file-viewer.test.ts', 'nothing is reached but'],
      ['integration/files/edit.test.ts', 'is kept, and nothing is left beside'],
      ['integration/files/read.test.ts', 'pipes are refused'],
      ['integration/files/write.test.ts', 'when space runs out'],
      ['integration/git/actions.test.ts', 'files are compared with', 'a commit holds exactly'],
      ['integration/key-store.test.ts', 'goes in a private file'],
      ['integration/mishaps.test.ts', 'deleted under the terminal', 'no room to begin', 'that cannot be read is'],
      ['integration/recall.test.ts', 'pages carry their provenance'],
      ['unit/mcp-config.test.ts', 'the file is private'],
    ],
  },
  {
    system: 'POSIX',
    why: 'Windows has no signals to catch, and its console redraws what a program prints.',
    tests: [
      ['integration/terminal-conversation.test.ts'],
      ['integration/cli.test.ts', 'stopped by Ctrl-C'],
      ['integration/plans.test.ts', 'on a terminal'],
    ],
  },
];
