// Reads the manual's pages, so that tests check what a reader would copy.
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';

export const root = fileURLToPath(new URL('../..', import.meta.url));

export const pagesIn = (folder: string) =>
  readdirSync(join(root, folder))
    .filter((name) => name.endsWith('.md'))
    .map((name) => join(folder, name));

export const read = (page: string) => readFileSync(join(root, page), 'utf8');

export const captured = (text: string, pattern: RegExp) => [...text.matchAll(pattern)].map(([, group]) => group);

export const blocksOf = (page: string, language: string) =>
  captured(read(page), new RegExp(`^\`\`\`${language}\n(.*?)^\`\`\``, 'gms'));
