/** How a program is used when it only reads. */
export interface Usage {
  /** The flags that it may have. `-abc` lists three, a closing `=` marks those that take a value, and `*` admits any. */
  flags: string;
  /** What its other arguments are: files (the default), plain text, or a pattern or script and then files. */
  operands?: 'text' | 'pattern';
  maxOperands?: number;
}

const search = `-FivwxclLoqnHhIaP -eABCm= --regexp= --fixed-strings --ignore-case --invert-match --word-regexp --count
  --line-regexp --files-with-matches --files-without-match --only-matching --quiet --line-number --with-filename
  --no-filename --text --color --null --after-context= --before-context= --context= --max-count=`;

const gitDiff = `-pusUwbMCRWz -SG= --patch --no-patch --stat --shortstat --numstat --name-only --name-status --summary
  --unified --word-diff --color-words --color --no-color --diff-filter= --find-renames --no-renames --relative --check
  --ignore-all-space --ignore-space-change --ignore-blank-lines --function-context --minimal --patience --histogram
  --no-ext-diff --no-textconv --no-prefix --exit-code --quiet`;

const gitLog = `${gitDiff} -iE -n= --max-count= --skip= --oneline --graph --decorate --no-decorate --all --branches --tags
  --remotes --format --pretty --abbrev-commit --date= --since= --until= --after= --before= --author= --grep= --follow
  --reverse --merges --no-merges --first-parent --left-right --topo-order --date-order --count`;

const gitRefs = '--list --contains --merged --no-merged --points-at --sort= --format= --color --no-color';

/** A key may name several programs. Flags that write, run something, or read files unnamed are left out. */
export const readOnlyPrograms: Record<string, Usage> = {
  'ls, cat, head, tail, nl, tac, stat, cmp, comm, realpath, readlink': { flags: '*' },
  'echo, pwd, true, false, basename, dirname, tr, seq, sleep, uname, whoami, which': { flags: '*', operands: 'text' },
  printf: { flags: '', operands: 'text' },
  'type, command -v': { flags: '-at', operands: 'text' },
  'node --version, node -v, npm --version, npm -v, python --version, python3 --version, git --version, date': {
    flags: '',
    maxOperands: 0,
  },
  cd: { flags: '', maxOperands: 1 },
  test: { flags: '-defsrwxL', maxOperands: 1 },
  wc: { flags: '-lwcmL --lines --words --bytes --chars' },
  cut: { flags: '-s -bcdf= --delimiter= --fields= --complement' },
  sort: { flags: '-bdfghnrsuVz -kt= --reverse --unique --numeric-sort --key=' },
  // A second file would be written.
  uniq: { flags: '-cdiu -fsw= --count', maxOperands: 1 },
  du: { flags: '-achkmsx -d= --max-depth= --exclude= --summarize --human-readable --apparent-size' },
  tree: { flags: '-adfFhiCnps -LIP= --dirsfirst --gitignore --noreport --prune' },
  file: { flags: '-bi --mime --mime-type' },
  od: { flags: '-bcx -AtNj=' },
  'md5sum, sha1sum, sha256sum': { flags: '' },
  diff: { flags: '-uqwbBiyN -U= --unified --brief --color' },
  sed: { flags: '-nEr -e= --quiet', operands: 'pattern' },
  jq: { flags: '-rcesSjMn --raw-output --compact-output --slurp --sort-keys', operands: 'pattern' },
  'grep, egrep, fgrep': {
    flags: `${search} -ErRsbzZ --recursive --extended-regexp --perl-regexp --no-messages --binary-files= --include=
      --exclude= --exclude-dir=`,
    operands: 'pattern',
  },
  rg: {
    flags: `${search} -SsNUup. -gtTMdr= --glob= --iglob= --type= --type-not= --max-depth= --max-columns= --sort=
      --replace= --max-filesize= --smart-case --case-sensitive --hidden --no-ignore --no-ignore-vcs --follow --files
      --heading --no-heading --no-line-number --column --vimgrep --json --multiline --multiline-dotall --pcre2 --trim
      --count-matches --stats --no-messages --color=`,
    operands: 'pattern',
  },
  'git status': { flags: '-sbz -uno -uall --short --branch --porcelain --long --untracked-files --ignored' },
  'git diff': { flags: `${gitDiff} --cached --staged --merge-base` },
  'git log, git show, git rev-list': { flags: gitLog },
  'git stash list, git reflog, git worktree list': { flags: '-n= --oneline --date= --porcelain', maxOperands: 0 },
  'git stash show': { flags: gitDiff, maxOperands: 1 },
  'git grep': { flags: `${search} -EpW --cached --untracked --heading --break`, operands: 'pattern' },
  'git blame': { flags: '-wsleMC -L= --date= --porcelain --line-porcelain' },
  'git shortlog': { flags: '-sne --all --no-merges --since=' },
  'git ls-files': { flags: '-cdmoistuz --cached --deleted --modified --others --ignored --stage --exclude-standard' },
  'git ls-tree, git rev-parse, git merge-base, git describe, git show-ref, git check-ignore': { flags: '*' },
  // With a name, these would create something.
  'git branch': { flags: `${gitRefs} -arv --all --remotes --verbose --show-current`, maxOperands: 0 },
  'git tag': { flags: `${gitRefs} -ln`, maxOperands: 0 },
  'git branch --list, git tag --list, git tag -l': { flags: '-ar --sort=', operands: 'text' },
  'git remote': { flags: '-v --verbose', maxOperands: 0 },
};

/** The expressions of `find` that only test or print, without and with a value. */
export const findSwitch = /^([()!]|-(not|a|and|o|or|print0?|prune|empty|depth|xdev|ls|quit|readable|executable))$/;
export const findTest =
  /^-(i?(name|path|wholename|regex)|regextype|type|(max|min)depth|size|[acm](time|min)|newer|perm|printf)$/;

const address = String.raw`(\d+|\$|/([^/\\[\n]|\\.|\[[^\]/\\[\n]+\])*/)`;
const substitution = String.raw`s/([^/\\[\n]|\\.|\[[^\]/\\[\n]+\])*/([^/\\\n]|\\.)*/[gpiI\d]*`;
const sedCommand = `(${address}(,(${address}|\\+\\d+))?)? ?!?([pdq=]|${substitution})`;

/** What the first operand must look like, for programs where it is code. */
export const harmlessScripts: Record<string, RegExp> = {
  // Printing, dropping and replacing lines. Other commands of sed read files, write them or run programs.
  sed: new RegExp(`^${sedCommand}(; ?${sedCommand})*;?$`),
  jq: /^(?!.*(?<![.\w])(env|ENV|import|include|modulemeta)\b)/s,
  // %n assigns to a variable.
  printf: /^([^%]|%[-\d.]*[sd%])*$/,
};
