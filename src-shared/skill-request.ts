/** The message that `/name words` stands for, when `name` is a skill. */
export function skillRequest(name: string, words: string): string {
  return `Use the ${name} skill${words ? `: ${words}` : '.'}`;
}
