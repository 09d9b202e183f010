import { toText } from '../language/json/json.ts';
import type { AuditEntry } from './shapes.ts';

/** An entry's details as the console and the command line show them, such as "version: 3". */
export function factsOf({ details }: AuditEntry): string[] {
  return Object.entries(details).map(([name, value]) => `${name}: ${toText(value)}`);
}
