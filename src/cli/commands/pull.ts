import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { AppItem, CredentialSet, Version, Workflow, WorkflowItem } from '../../api/shapes.ts';
import { appIdsIn } from '../../language/apps/freeze.ts';
import { diffDefinitions } from '../../language/definition/changes.ts';
import { workflowReferences } from '../../language/definition/reads.ts';
import type { Definition } from '../../language/definition/schema.ts';
import { Failure } from '../../language/failure.ts';
import { type JsonObject, stringifyJson } from '../../language/json/json.ts';
import type { Api } from '../api.ts';
import { State } from '../local/state.ts';
import { printJson, table } from '../output.ts';
import { SCHEMAS, writeSchemas } from '../schemas.ts';
import { filesUnder, isAppFile, isWorkflowFile } from '../sources/find.ts';
import { typedSecrets } from '../sources/typed-secrets.ts';
import { WorkflowFile } from '../sources/workflow-file.ts';
import { contentOf, type Pulled, placeApps } from '../sync/apps.ts';
import { connectTo, type Environment, type EnvironmentOptions, fromEnvironment } from '../sync/environments.ts';
import { draftOf } from '../sync/plan.ts';

/** What new instances run or, while every version is paused, the newest one. Null if it was never published. */
async function fetchDefinition(api: Api, id: string, takeDraft: boolean): Promise<JsonObject | null> {
  const path = `/workflows/${encodeURIComponent(id)}`;
  const { draft, version, latestVersion } = await api.call<Workflow>('GET', path);
  if (takeDraft) return draft;
  const number = version ?? latestVersion;
  if (number === null) return null;
  const { definition } = await api.call<Version>('GET', `${path}/versions/${number}`);
  if (diffDefinitions(definition, draft).length > 0)
    console.error(`${id} has unpublished changes, which --draft would take.`);
  return definition;
}

/** The workflows asked for, and those that they refer to, without which they would not run elsewhere. */
async function fetchDrafts(
  api: Api,
  asked: string[],
  appIds: string[],
  takeDrafts = false,
): Promise<Map<string, JsonObject>> {
  const existing = (await api.all<WorkflowItem>('/workflows')).map(({ id }) => id);
  const ids = new Set(
    asked.length > 0 ? asked.filter((id) => existing.includes(id) || !appIds.includes(id)) : existing,
  );
  const drafts = new Map<string, JsonObject>();
  for (const id of ids) {
    const draft = await fetchDefinition(api, id, takeDrafts);
    if (!draft) {
      const message = `${id} has never been published. Add --draft to take its draft.`;
      if (asked.includes(id)) throw new Failure('not_published', message);
      console.error(message);
      continue;
    }
    drafts.set(id, draftOf(draft));
    for (const other of workflowReferences(draft as Definition)) if (existing.includes(other.id)) ids.add(other.id);
  }
  return drafts;
}

/** A set's id belongs to one deployment, and its name to all. */
function withSetNames(draft: JsonObject, sets: CredentialSet[]): JsonObject {
  if (!Array.isArray(draft.credentials)) return draft;
  return { ...draft, credentials: draft.credentials.map((set) => sets.find(({ id }) => id === set)?.name ?? set) };
}

function refuseTypedSecrets(id: string, draft: JsonObject, how: string): void {
  const paths = typedSecrets(draft).map(({ path }) => path);
  if (paths.length === 0) return;
  const remedy = `Move it to the vault and ${how}. No file was written.`;
  throw new Failure('secret_in_definition', `${id} has a secret typed in at ${paths.join(', ')}. ${remedy}`);
}

/** A file that has this id keeps its place and, if nothing differs, its layout. */
function place(
  id: string,
  deployed: JsonObject,
  files: WorkflowFile[],
  folder: string,
  environment: Environment,
): Pulled {
  const known = files.find((file) => file.id === id);
  const draft = known ? fromEnvironment(deployed, id, environment, known.draft) : deployed;
  if (known) {
    const action = diffDefinitions(draftOf(known.draft), draft).length > 0 ? 'update' : 'none';
    const { $schema } = known.draft;
    return { id, file: known.source.file, action, content: { ...($schema ? { $schema } : {}), id, ...draft } };
  }
  const file = join(folder, `${id}.workflow.json`);
  if (existsSync(file)) throw new Failure('file_exists', `${file} holds another workflow than ${id}. Rename the file.`);
  return { id, file, action: 'create', content: { $schema: SCHEMAS.workflow, id, ...draft } };
}

export async function pull(
  ids: string[],
  options: EnvironmentOptions & { dir: string; draft?: boolean },
): Promise<void> {
  const { api, environment } = connectTo(options.dir, options);
  const stored = (await api.all<AppItem>('/apps')).filter(({ builtIn }) => !builtIn);
  const [drafts, sets] = await Promise.all([
    fetchDrafts(
      api,
      ids,
      stored.map(({ id }) => id),
      options.draft,
    ),
    api.all<CredentialSet>('/credentials'),
  ]);
  const wanted = [...ids, ...[...drafts.values()].flatMap(appIdsIn)];
  const apps = stored.filter(({ id }) => ids.length === 0 || wanted.includes(id));
  for (const [id, draft] of drafts) refuseTypedSecrets(id, draft, 'read it as {{CREDENTIAL.<set>.<name>}}');
  for (const app of apps) refuseTypedSecrets(`The app ${app.id}`, contentOf(app), 'make it a connection');
  const files = existsSync(options.dir)
    ? filesUnder(options.dir, isWorkflowFile).map((path) => new WorkflowFile(path))
    : [];
  const pulled = [...drafts].map(([id, draft]) =>
    place(id, withSetNames(draft, sets), files, options.dir, environment),
  );

  const pulledApps = placeApps(apps, options.dir);
  const all = [...pulledApps, ...pulled];
  if (all.some(({ action }) => action === 'create')) writeSchemas(options.dir);
  for (const { id, file, action, content } of all) {
    if (action === 'update') {
      console.error(
        `The old ${file} is kept as ${new State(options.state).keepReplaced(isAppFile(file) ? `${id}.app` : id, readFileSync(file, 'utf8'))}`,
      );
    }
    if (action !== 'none') writeFileSync(file, `${stringifyJson(content, 2)}\n`);
  }
  const said = { create: 'created', update: 'updated', none: 'unchanged' };
  const listed = (list: Pulled[]): object[] => list.map(({ id, file, action }) => ({ id, file, action }));
  if (options.json) printJson({ workflows: listed(pulled), ...(apps.length > 0 && { apps: listed(pulledApps) }) });
  else console.log(table(all.map(({ file, action }) => [said[action], file])) || 'There is nothing to pull.');
}
