/** `text` as one word of bash, in which nothing is expanded. */
export function quoteForBash(text: string): string {
  return `'${text.replaceAll("'", "'\\''")}'`;
}
