export function splitFrontMatter(text: string): { header: string; body: string } {
  const unified = text.replace(/\r\n?/g, '\n');
  // The header lies between two lines of `---` at the top.
  const [whole = '', header = ''] =
    /^\s*---[ \t]*\n(.*?)^---[ \t]*$/ms.exec(unified.trimStart().startsWith('---') ? unified : '') ?? [];
  return { header, body: unified.slice(whole.length).trim() };
}

/**
 * One top-level text field, plain, quoted or as a block, on one line. A YAML parser would have to load before the
 * first prompt, and it refuses the many descriptions that hold an unquoted colon.
 */
export function field(header: string, name: string): string {
  // `name: value`, and the indented or empty lines below it.
  const written = new RegExp(`^${name}[ \\t]*:(.*(?:\\n(?:[ \\t].*|$))*)`, 'm').exec(header)?.[1]?.trim() ?? '';
  // `"a \\" b"` or `'a '' b'`, perhaps before a `# comment`.
  const [, double, single] = /^(?:"((?:[^"\\]|\\.)*)"|'((?:[^']|'')*)')\s*(?:#.*)?$/s.exec(written) ?? [];
  // A block begins with a line such as `|` or `>-`.
  const plain = /^[|>]/.test(written) ? written.replace(/^.*/, '') : written.replace(/\s#\s.*/g, '');
  const value = double?.replace(/\\[nt]/g, ' ').replace(/\\(["\\])/g, '$1') ?? single?.replaceAll("''", "'") ?? plain;
  return value.replace(/\s+/g, ' ').trim();
}
