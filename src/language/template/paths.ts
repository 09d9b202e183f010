function canFollowDot(key: string): boolean {
  return key !== '' && key === key.trim() && !/[.|[\]{}?]/.test(key);
}

/** A placeholder's path as an author would write it, with these keys added. */
export function pathTo(path: string, ...keys: string[]): string {
  return path + keys.map((key) => (canFollowDot(key) ? `.${key}` : `[${JSON.stringify(key)}]`)).join('');
}
