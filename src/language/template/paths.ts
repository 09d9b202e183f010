function canFollowDot(key: string): boolean {
  return key !== '' && key === key.trim() && !/[.|[\]{}?]/.test(key);
}

/** A brace is escaped, since `["{{` begins a placeholder that gives the key. */
function inBrackets(key: string): string {
  return `[${JSON.stringify(key).replaceAll('{', '\\u007b')}]`;
}

/** A placeholder's path as an author would write it, with these keys added. */
export function pathTo(path: string, ...keys: string[]): string {
  return path + keys.map((key) => (canFollowDot(key) ? `.${key}` : inBrackets(key))).join('');
}
