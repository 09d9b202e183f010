import { useEffect, useState } from 'react';
import { navigate, useSearch } from 'wouter/use-browser-location';

/** Null or empty takes a parameter out. */
export type QueryChanges = Record<string, string | null>;

export function withQuery(changes: QueryChanges, path = location.pathname): string {
  const query = new URLSearchParams(location.search);
  for (const [name, value] of Object.entries(changes)) {
    if (value) query.set(name, value);
    else query.delete(name);
  }
  return query.size > 0 ? `${path}?${query}` : path;
}

export function setQuery(changes: QueryChanges): void {
  navigate(withQuery(changes), { replace: true });
}

export function useQueryParam(name: string): string {
  return new URLSearchParams(useSearch()).get(name) ?? '';
}

/** A search box's text, and the parameter that follows it once typing pauses. `settled` has no spaces around it. */
export function useSearchText(name: string): { text: string; setText(text: string): void; settled: string } {
  const settled = useQueryParam(name);
  const [text, setText] = useState(settled);
  useEffect(() => setText(settled), [settled]);
  useEffect(() => {
    if (text === settled) return;
    const timer = setTimeout(() => setQuery({ [name]: text }), 200);
    return () => clearTimeout(timer);
  }, [name, text, settled]);
  return { text, setText, settled: settled.trim() };
}
