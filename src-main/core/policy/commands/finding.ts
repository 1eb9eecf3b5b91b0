/** What was found out about one part of a command line. With no risk and no doubt, it may run. */
export interface Finding {
  text: string;
  readOnly: boolean;
  /** What it would lose or expose, as sentences. No rule covers these, and an approval covers only those it showed. */
  risks: string[];
  /** Why Belay cannot vouch for it. */
  doubt?: string;
  /** The rule that would settle the doubt. */
  rule?: string;
  /** It runs only because a saved rule covers it. */
  byRule?: boolean;
}

export function concernOf({ doubt, risks }: Finding): string | undefined {
  return [doubt, ...risks].filter(Boolean).join(' ') || undefined;
}

/** One finding for a part that may run in several directories, or runs once for each value of a loop. */
export function worstOf(text: string, findings: Omit<Finding, 'text'>[]): Finding {
  const doubtful = findings.filter(({ doubt }) => doubt);
  const [first] = doubtful;
  return {
    text,
    readOnly: findings.every(({ readOnly }) => readOnly),
    risks: [...new Set(findings.flatMap(({ risks }) => risks))],
    doubt: first?.doubt,
    rule: doubtful.every(({ rule }) => rule === first?.rule) ? first?.rule : undefined,
    byRule: findings.some(({ byRule }) => byRule),
  };
}
