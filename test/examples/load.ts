import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { api, unique } from '../support/service.ts';
import { LOGIN } from '../support/smtp.ts';

const examples = join(import.meta.dirname, '../../examples');

export const exampleFile = (path) => readFileSync(join(examples, path), 'utf8');

/** Publishes a folder's workflows, pointed at these mocks. */
export async function loadExample(folder, { http, smtp } = {}) {
  // Examples share credential sets by name, and each test has its own SMTP server.
  const suffix = unique('');
  const read = (name) =>
    JSON.parse(
      exampleFile(join(folder, name))
        .replaceAll(/https:\/\/\w+\.stepwell-mock\.internal/g, http?.url)
        .replaceAll(/\w+\.stepwell-mock\.internal/g, '127.0.0.1')
        .replaceAll(/example-(smtp|oauth|sms)\b/g, `$&${suffix}`),
    );
  const names = readdirSync(join(examples, folder));
  for (const set of names.filter((name) => name === 'credentials.example.json').flatMap(read)) {
    const settings = set.name.startsWith('example-smtp') ? { port: String(smtp.port), ...LOGIN } : {};
    const credentials = set.credentials.map((entry) => ({ ...entry, value: settings[entry.name] ?? entry.value }));
    await api.ok('POST', '/credentials', { ...set, credentials });
  }
  const workflows = names.filter((name) => name.endsWith('workflow.json')).map(read);
  for (const workflow of workflows) await api.ok('POST', '/workflows', workflow);
  for (const { id } of workflows) await api.ok('POST', `/workflows/${id}/publish`);
}
