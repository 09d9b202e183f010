import { factsOf } from '../../api/audit-facts.ts';
import type { AuditEntry } from '../../api/shapes.ts';
import { connect, type RemoteOptions } from '../connect.ts';
import { printJson, table } from '../output.ts';

interface Options extends RemoteOptions, Partial<Record<'actor' | 'action' | 'target' | 'from' | 'to', string>> {
  limit: number;
}

function row(entry: AuditEntry): string[] {
  const { time, actor, action, target } = entry;
  return [time, actor.name, action, target ?? '', factsOf(entry).join(', ')];
}

export async function audit(options: Options): Promise<void> {
  const { actor, action, target, from, to, limit } = options;
  const items = await connect(options).first<AuditEntry>(limit, '/audit', { actor, action, target, from, to });
  const titles = ['TIME', 'ACTOR', 'ACTION', 'TARGET', 'DETAILS'];
  if (options.json) printJson({ items });
  else console.log(items.length > 0 ? table([titles, ...items.map(row)]) : 'No entries.');
}
