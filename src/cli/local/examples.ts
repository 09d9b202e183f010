import { createHash } from 'node:crypto';
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { withSampleFiles } from '../../api/sample-files.ts';
import type { FileItem, Workflow } from '../../api/shapes.ts';
import { type JsonObject, parseJson, stringifyJson } from '../../language/json/json.ts';
import type { Api } from '../api.ts';
import { packagePath } from '../package.ts';
import { filesUnder, isWorkflowFile } from '../sources/find.ts';
import type { State } from './state.ts';

/** Version 0.1.0 left the stamp empty. */
const STAMP = '2';

/** The examples that 0.1.0 loaded, with a digest of each draft. They called mocks at ports where there are none. */
const LOADED_BY_0_1_0 = new Map<string, string>(
  Object.entries({
    'api-export': 'b9a1b1250deca4dd',
    'csv-campaign': '53afea253f3abdfc',
    'chat-alert': 'd80903227c7f4382',
    'welcome-email': '95695f1ab43bf7b7',
    'github-webhook': 'b82dfb5f6a4ff0a3',
    hello: 'ab1774621d3e99d5',
    leaderboard: '2a340f883f0c96b0',
    'nightly-check': 'ebba82151037915d',
    'refund-approval': 'db098b0f324d7fd3',
    'sms-inbound': '733b935463ae5104',
    'sms-question': 'f820ce29392bbfbb',
  }),
);

interface Example {
  id: string;
  folder: string;
  definition: JsonObject;
}

/** Stores the example's draft, and says whether to publish it. */
type Load = (api: Api, example: Example, present: Workflow | null) => Promise<boolean>;

function readExamples(): Example[] {
  return filesUnder(packagePath('examples'), isWorkflowFile).map((path) => {
    const definition = parseJson(readFileSync(path, 'utf8')) as JsonObject;
    return { id: String(definition.id), folder: dirname(path), definition };
  });
}

/** Adds the credential sets and the sample files that the example needs, and gives the definition to store. */
async function prepare(api: Api, { folder, definition }: Example): Promise<JsonObject> {
  const sets = join(folder, 'credentials.example.json');
  // The file holds one set, or a list. Examples share some sets, so a set may be there already.
  for (const body of existsSync(sets) ? [parseJson(readFileSync(sets, 'utf8'))].flat() : []) {
    const answer = await api.send('POST', '/credentials', { body });
    if (answer.status !== 409) api.read(answer);
  }
  return withSampleFiles(definition, async (path, name) => {
    const body = new Blob([readFileSync(join(folder, path))]);
    return (await api.call<FileItem>('POST', `/files?${new URLSearchParams({ name })}`, { body })).id;
  });
}

const add: Load = async (api, example, present) => {
  // A first start that was killed half-way may have made it already.
  if (!present) await api.call('POST', '/workflows', { body: await prepare(api, example) });
  // A published schedule would start firing by itself.
  return !example.definition.schedules && !present?.latestVersion;
};

function digestOf(draft: unknown): string {
  return createHash('sha256').update(stringifyJson(draft)).digest('hex').slice(0, 16);
}

/** Replaces what 0.1.0 loaded, unless it has been edited or deleted, and adds the examples that came later. */
const upgrade: Load = async (api, example, present) => {
  const released = LOADED_BY_0_1_0.get(example.id);
  if (!present) return !released && add(api, example, null);
  if (digestOf(present.draft) !== released || (present.latestVersion ?? 0) > 1) return false;
  const body = await prepare(api, example);
  await api.call('PUT', `/workflows/${example.id}`, { body, headers: { 'if-match': present.etag } });
  return present.status === 'ready';
};

/** Only once, so that an example that was edited or deleted stays so. */
export async function loadExamples(api: Api, state: State): Promise<void> {
  const stamp = state.path('data', '.examples-loaded');
  if (existsSync(stamp) && readFileSync(stamp, 'utf8') === STAMP) return;
  const load = existsSync(stamp) ? upgrade : add;
  const toPublish: string[] = [];
  for (const example of readExamples()) {
    if (await load(api, example, await api.find<Workflow>(`/workflows/${example.id}`))) toPublish.push(example.id);
  }
  for (const id of toPublish) {
    const answer = await api.send('POST', `/workflows/${id}/publish`);
    // In an older folder, the user may have deleted what an example needs. It stays a draft, which shows the problem.
    if (load === add || answer.status !== 422) api.read(answer);
  }
  writeFileSync(stamp, STAMP);
}
