/** A pipeline that ended in 0 although an earlier stage did not, as the driver saw it. */
export interface PipelineEnd {
  codes: number[];
  /** The first words of the latest simple commands, cut down to letters and digits. */
  trail: string[];
}

/** How a command ended: its `$?`, and its `PIPESTATUS` as in `1 0`, if that was watched. */
export interface Status {
  code: number;
  stages: string;
}

export const noStatus: Status = { code: 0, stages: '' };

/** For these, 1 is an answer: no match, or a difference. Behind xargs it becomes 123. */
const searches = /^(?:\w+=\S* +)*(?:\S*\/)?(?:[efzp]?grep|rg|ag|ack|git +grep|diff|cmp)(?: |$)/;
const searchesEach = /^xargs\b.* (?:[ef]?grep|rg)(?: |$)/;
const listings = /^(?:cat|ls|find|ps|env|printenv|head|tail|sort|git +(?:log|status|show|branch|ls-files))(?: |$)/;
/** Only a command's first step can see the stages of the command before. */
const readsEarlierStages = /^[^;&|\n]*PIPESTATUS/;
const compound = /^([({]|(while|until|for|if|case)\b)/;

/** What to run before `command`, so that it sees how the one before it ended. */
export function restoring({ code, stages }: Status, command: string): string {
  if (!readsEarlierStages.test(command)) return code !== 0 && command.includes('$?') ? `(exit ${code}); ` : '';
  const codes = stages.match(/\d+/g) ?? [];
  return `${(codes.length > 1 ? codes : [code]).map((one) => `(exit ${one})`).join(' | ')}; `;
}

/** The codes of the last pipeline in `command` in which a stage really failed. */
export function hiddenFailure(command: string, ends: PipelineEnd[]): number[] | undefined {
  if (ends.length === 0) return undefined;
  const written = pipelinesIn(command);
  return ends.findLast(({ codes, trail }) => {
    const candidates = written.filter((stages) => stages.length === codes.length && endsWith(trail, stages));
    if (candidates.length > 0) return candidates.some((stages) => stages.some((stage, at) => failed(stage, codes[at])));
    // Until the next pipeline is over, bash goes on showing the codes of the one before, which has its own entry.
    const isRepeat =
      readsEarlierStages.test(command) || ends.find((end) => end.codes.join() === codes.join())?.trail !== trail;
    return !(
      isRepeat &&
      written.some((stages) =>
        stages
          .slice(0, -1)
          .map(firstWord)
          .includes(trail.at(-1) ?? ''),
      )
    );
  })?.codes;
}

/** As in `grep -rn TODO src`, `cd web && rg x` or `git log | grep fix`: nothing but a search can end it with a silent 1. */
export function isPlainSearch(command: string): boolean {
  const bare = withoutQuotes(command)
    .trim()
    .replace(/^cd +[^\s;&|]+ *&& */, '');
  const stages = bare.split('|').map((stage) => stage.trim());
  const isListing = (stage: string): boolean => listings.test(stage) || searches.test(stage);
  return (
    !/[;&\n`(]/.test(bare) &&
    searches.test(stages.at(-1) ?? '') &&
    !/^(diff|cmp)\b/.test(stages.at(-1) ?? '') &&
    stages.every(isListing)
  );
}

function withoutQuotes(command: string): string {
  return command.replace(/\\.|'[^']*'|"(?:[^"\\]|\\.)*"/gs, "''").replace(/\d?[<>]&\d?|&>|(?<=\|)[&\s]+/g, ' ');
}

function failed(stage: string, code: number | undefined): boolean {
  const foundNothing = (code === 1 && searches.test(stage)) || (code === 123 && searchesEach.test(stage));
  // 141 is SIGPIPE: a later stage had read enough.
  return !(code === 0 || code === 141 || foundNothing);
}

/**
 * A rough reading: `cd a && grep 'x|y' f 2>&1 | wc -l` gives `[["grep '' f", 'wc -l']]`.
 * A pipeline that it misreads matches nothing, and so counts as failed.
 */
function pipelinesIn(command: string): string[][] {
  return withoutQuotes(command)
    .split(/&&|\|\||[;&\n]/)
    .map((list) => list.replace(/^\s*((if|elif|while|until|then|else|do|time|[{!])\s+)*/, '').split('|'))
    .filter((stages) => stages.length > 1)
    .map((stages) => stages.map((stage) => stage.trim()));
}

/** A compound stage runs in a subshell, which the driver does not watch. */
function endsWith(trail: string[], stages: string[]): boolean {
  const words = stages.filter((stage) => !compound.test(stage)).map(firstWord);
  return words.every((word, at) => trail.at(at - words.length) === word);
}

function firstWord(stage: string): string {
  return stage.slice(0, 40).replace(/\s.*|[^a-z\d]/gis, '');
}
