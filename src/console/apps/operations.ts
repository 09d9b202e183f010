// Finding operations and connections for the Apps page and the editor.
import type { CredentialSet } from '../../api/shapes.ts';
import type { App, AppOperation } from '../../language/apps/schema.ts';
import type { Auth } from '../../language/definition/schema/connection.ts';
import { covers, patternsOf } from '../../language/messages/host-patterns.ts';
import { search } from '../ui/search.ts';

export interface Offered {
  use: string;
  app: App;
  name: string;
  title: string;
  operation: AppOperation;
}

/** "postMessage" and "post_message" both give "Post message". */
export function spoken(name: string): string {
  const words = name
    .replace(/([a-z\d])([A-Z])/g, '$1 $2')
    .replace(/[_-]+/g, ' ')
    .trim()
    .toLowerCase();
  return words.charAt(0).toUpperCase() + words.slice(1) || name;
}

export function operationsOf(apps: readonly App[]): Offered[] {
  return apps.flatMap((app) =>
    Object.entries(app.operations).map(([name, operation]) => {
      return { use: `${app.id}.${name}`, app, name, title: operation.title ?? spoken(name), operation };
    }),
  );
}

export function searchOperations(offered: Offered[], query: string): Offered[] {
  return search(offered, query, ({ use, app, title, operation }) => [
    `${app.name} ${title} ${use}`,
    operation.description ?? '',
  ]);
}

/** Undefined for what is not a URL yet, or holds a placeholder. */
function urlOf(baseUrl: string): URL | undefined {
  const whole = baseUrl.includes('://') ? baseUrl : `https://${baseUrl}`;
  return !baseUrl.includes('{') && URL.canParse(whole) ? new URL(whole) : undefined;
}

/** What a new connection to an app begins with. With another base URL, it goes to that host and not the app's. */
export function presetFor(app: App, baseUrl: string, sets: CredentialSet[]): { name: string; auth: Auth } {
  const other = urlOf(baseUrl.trim())?.host;
  const auth = app.auth ?? { type: 'bearer', hosts: [new URL(app.baseUrl).host] };
  let name = app.id;
  for (let count = 2; sets.some((set) => set.name === name); count++) name = `${app.id}-${count}`;
  return { name, auth: other ? { ...auth, hosts: [other] } : auth };
}

/** The connection to begin with, if only one could be meant. */
export function soleConnection(app: App, sets: CredentialSet[]): CredentialSet | undefined {
  const url = new URL(app.baseUrl);
  const fitting = sets.filter(({ auth }) => auth && patternsOf(auth.hosts).some((entry) => covers(entry, url)));
  return app.auth && fitting.length === 1 ? fitting[0] : undefined;
}
