import { spawn } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import type { Socket } from 'node:net';
import { processTable } from './process-table.ts';
import { windowsProgram } from './programs.ts';

/** Set for every child. The name is unique, so the children of a Belay inside a Belay carry both. */
export const ownerVariable = `BELAY_OWNER_${randomBytes(8).toString('hex')}`;

// Each line of input is the whole list of owned processes. The input ends when Belay does, however it does.
// Everything is frozen before anything is ended, lest a script see its child die and go on to its next line.
const posixWatchdog = String.raw`
trap '' HUP INT TERM
while read -r line; do owned=$line; done
table() {
  if [ -r /proc/self/stat ]; then
    grep -lsF "$marker" /proc/[0-9]*/environ | awk -F/ '{ print "marked", $3 }'
    cat /proc/[0-9]*/stat | awk '{ pid = $1; sub(/.*\) /, ""); if ($1 != "Z") print pid, $2, $4, $20 }'
  else
    ps -axwwE -o pid=,ppid=,pgid=,lstart=,command= | while read -r pid parent group _ _ day time rest; do
      case $rest in *"$marker"*) echo marked "$pid" ;; esac
      echo "$pid $parent $group $day-$time"
    done
  fi
}
look() {
  owned=$(table | awk -v owned="$owned" '
    $1 == "marked" { ours[$2]; next }
    { parent[$1] = $2; leader[$1] = $3; start[$1] = $4 }
    END {
      for (n = split(owned, word); n > 0; n -= 2)
        if (!(word[n - 1] in start) || start[word[n - 1]] == word[n]) ours[word[n - 1]]
      do {
        grew = 0
        for (pid in parent) if (!(pid in ours) && (parent[pid] in ours || leader[pid] in ours)) { ours[pid]; grew = 1 }
      } while (grew)
      for (pid in ours) if (pid in start) printf "%s %s ", pid, start[pid]
    }')
  [ -n "$owned" ] || exit 0
}
send() { signal=$1; set -- $owned; while [ $# -gt 0 ]; do kill -s "$signal" "$1"; shift 2; done; }
look; send STOP; look; send STOP; send TERM; send CONT
sleep 0.5
for round in 1 2 3 4 5; do look; send STOP; look; send KILL; done
`;

// An open handle keeps Windows from giving the id to another process. Windows ends Node's own children along with it,
// and `taskkill /T` finds nothing below a dead process, so the tree is followed here by each process's parent id.
const windowsWatchdog = `
$owned = @{}
while ($null -ne ($line = [Console]::In.ReadLine())) {
  $before = $owned; $owned = @{}
  foreach ($id in -split $line) {
    $owned[$id] = if ($before[$id]) { $before[$id] } else {
      Get-Process -Id $id | ? Handle | % { @{ process = $_; start = $_.StartTime } }
    }
  }
}
if ($owned.Count) { $table = Get-CimInstance Win32_Process }
function Stop-Tree($id, $start) {
  Stop-Process -Id $id -Force
  $table | ? { $_.ParentProcessId -eq $id -and $_.CreationDate -gt $start } | % { Stop-Tree $_.ProcessId $_.CreationDate }
}
$owned.Values | ? { $_ } | % { Stop-Tree $_.process.Id $_.start }
`;

const owned = new Set<{ entry: string }>();
let pipe: Socket | undefined;

/** Starts the one process that outlives Belay to end its children: those that are owned or carry `ownerVariable`. */
function startWatchdog(): void {
  if (pipe) return;
  const windows = process.platform === 'win32';
  // The script travels in the environment to keep it out of process listings.
  const script = windows ? windowsWatchdog : `marker=${ownerVariable}; marker=$marker=1${posixWatchdog}`;
  const [program, args] = windows
    ? [
        windowsProgram('cmd.exe'),
        [
          '/d',
          '/c',
          windowsProgram('powershell.exe'),
          '-NoProfile',
          '-NonInteractive',
          '-Command',
          'Invoke-Expression $env:WATCH',
        ],
      ]
    : ['/bin/sh', ['-c', 'eval "$WATCH"', 'belay-watchdog']];
  const watchdog = spawn(program, args, {
    cwd: '/',
    env: { WATCH: script, LC_ALL: 'C', PATH: windows ? process.env.PATH : `/usr/bin:/bin:${process.env.PATH}` },
    // In a session of its own, it survives a signal to our whole process group.
    // On Windows a detached PowerShell does not run, and Node's direct children die with it: hence cmd.exe in between.
    detached: !windows,
    stdio: ['pipe', 'ignore', 'ignore'],
    windowsHide: true,
  });
  const input = watchdog.stdin as Socket;
  // The next child starts another one.
  const forget = (): void => {
    if (pipe === input) pipe = undefined;
  };
  watchdog.on('error', forget).on('exit', forget).unref();
  input.on('error', forget).unref();
  pipe = input;
  tellWatchdog();
}

/** Has the process and its descendants end when Belay does, even if they clear their environment. The result releases it. */
export function ownProcess(pid: number): () => void {
  startWatchdog();
  const child = { entry: process.platform === 'win32' ? `${pid}` : '' };
  owned.add(child);
  if (child.entry) tellWatchdog();
  else {
    // If it cannot be looked up, its marker still gives it away.
    void Promise.allSettled([
      processTable(pid).then(([row]) => {
        child.entry = `${pid} ${row?.start ?? 'ended'}`;
        tellWatchdog();
      }),
    ]);
  }
  return () => {
    if (owned.delete(child)) tellWatchdog();
  };
}

function tellWatchdog(): void {
  pipe?.write(`${[...owned].map(({ entry }) => entry).join(' ')}\n`);
}
