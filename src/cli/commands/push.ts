import { writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { applyEdits, modify } from 'jsonc-parser';
import pMap from 'p-map';
import type { Change, Workflow } from '../../api/shapes.ts';
import { Failure } from '../../language/failure.ts';
import { stringifyJson } from '../../language/json/json.ts';
import { type Api, SEVERAL_AT_ONCE } from '../api.ts';
import { difference } from '../difference.ts';
import { State } from '../local/state.ts';
import { count, indent, paint, printable, printJson } from '../output.ts';
import { AppFile } from '../sources/app-file.ts';
import { findWorkflowsAndApps, isAppFile, isTestFile } from '../sources/find.ts';
import { formatFinding } from '../sources/findings.ts';
import { typedSecrets, withoutSecrets } from '../sources/typed-secrets.ts';
import { WorkflowFile } from '../sources/workflow-file.ts';
import { type AppPlan, describeApp, planApps, sendApp } from '../sync/apps.ts';
import { connectTo, type EnvironmentOptions } from '../sync/environments.ts';
import { inWaves, type Plan, planPush, refuseErrors } from '../sync/plan.ts';
import { isDue, publishRelease } from '../sync/release.ts';

interface Options extends EnvironmentOptions {
  message?: string;
  publish?: boolean;
  dryRun?: boolean;
}

const SPACES = { insertSpaces: true, tabSize: 2, keepLines: true };

function actionOf({ remote, changes }: Plan): 'create' | 'update' | 'none' {
  if (!remote) return 'create';
  return changes.length > 0 ? 'update' : 'none';
}

function describeChange({ kind, target, name, before, after }: Change): string {
  const title = target === 'order' ? 'changed the order of the steps' : `${kind} ${target} ${printable(name)}`;
  return `${title}\n${indent(difference(before, after), 2)}`;
}

/** The draft may have held changes before the push, such as those of a version that was paused. They go live too. */
function describeRelease({ remote, changes: toDraft, release }: Plan): string[] {
  if (!remote || !release) return [];
  const { live, changes, heldBack } = release;
  if (heldBack !== null) {
    return [`Not published: this is version ${heldBack}, which is paused or inactive. Resume it, or push a change.`];
  }
  if (changes.length === 0) return [];
  const heading =
    live === null
      ? 'No version is live, so publishing puts all of it live'
      : `Publishing makes ${count(changes.length, 'change')} to live version ${live}`;
  if (stringifyJson(changes) === stringifyJson(toDraft)) return [`${heading}, as above.`];
  return [`${heading}:`, ...changes.map((change) => indent(describeChange(change), 2))];
}

function describe(plan: Plan): string {
  const { file, id, changes, problems } = plan;
  const summary = { create: 'new', update: count(changes.length, 'change'), none: 'unchanged' }[actionOf(plan)];
  const details = [
    ...changes.map(describeChange),
    ...describeRelease(plan),
    ...file.notes.map(printable),
    ...problems.map(formatFinding),
  ].map((text) => indent(text, 2));
  return [paint('bold', `${id} (${file.source.file}): ${summary}`), ...details].join('\n');
}

/** Written before the push, so that the next one finds this workflow and makes no second. */
function recordId({ file: { source }, id }: Plan): void {
  const edits = modify(source.text, ['id'], id, { getInsertionIndex: () => 0, formattingOptions: SPACES });
  writeFileSync(source.file, applyEdits(source.text, edits));
}

/** A draft that is live is kept as its version. Any other may hold edits from the console that exist nowhere else. */
function keepUnpublished(remote: Workflow, state: string): void {
  if (remote.unpublishedChanges === 0) return;
  const { id, draft } = remote;
  const text = stringifyJson(withoutSecrets({ id, ...draft }, typedSecrets(draft)), 2);
  console.error(`The unpublished draft of ${id} is kept as ${new State(state).keepReplaced(id, text)}`);
}

async function sendDraft(api: Api, plan: Plan, options: Options): Promise<Workflow> {
  const { id, draft, remote, changes, file } = plan;
  if (file.id === undefined) recordId(plan);
  if (!remote) return api.call('POST', '/workflows', { body: { id, ...draft } });
  if (changes.length === 0) return remote;
  keepUnpublished(remote, options.state);
  // If-Match: what is replaced is what the difference showed.
  return api.call('PUT', `/workflows/${id}`, { body: draft, headers: { 'if-match': remote.etag } });
}

/** Every draft first, since workflows may refer to each other in a ring. Gives the versions made, by id. */
async function apply(api: Api, plans: Plan[], options: Options): Promise<Map<string, number>> {
  const sent = await pMap(plans, (plan) => sendDraft(api, plan, options), SEVERAL_AT_ONCE);
  const drafts = new Map(sent.map((workflow) => [workflow.id, workflow]));
  const versions = new Map<string, number>();
  const publish = async ({ id, release }: Plan): Promise<void> => {
    const draft = drafts.get(id);
    if (!draft || !release || !isDue(release)) return;
    const version = await publishRelease(api, draft, release, options.message);
    versions.set(id, version);
    if (!options.json) console.log(`Published ${id} as version ${version}.`);
  };
  for (const wave of options.publish ? inWaves(plans) : []) await pMap(wave, publish, SEVERAL_AT_ONCE);
  return versions;
}

function summary(api: Api, plans: Plan[], apps: AppPlan[], { dryRun, publish }: Options): string {
  const drafts = count(plans.filter((plan) => actionOf(plan) !== 'none').length, 'draft');
  const changed =
    apps.length > 0 ? `${count(apps.filter(({ action }) => action !== 'none').length, 'app')} and ${drafts}` : drafts;
  if (dryRun) return `Dry run: ${changed} would change at ${api.origin}.`;
  return `${changed} changed at ${api.origin}.${publish ? '' : ' Add --publish to make the drafts live.'}`;
}

export async function push(paths: string[], options: Options): Promise<void> {
  if (options.message !== undefined && !options.publish) {
    throw new Failure('invalid_option', 'A message belongs to a version. Add --publish.');
  }
  const found = findWorkflowsAndApps(paths).filter((path) => !isTestFile(path));
  const files = found.filter((path) => !isAppFile(path)).map((path) => new WorkflowFile(path));
  const appFiles = found.filter(isAppFile).map((path) => new AppFile(path));
  refuseErrors([...appFiles, ...files].flatMap((file) => file.findings()));
  const { api, environment } = connectTo(dirname((files[0] ?? appFiles[0])?.source.file ?? '.'), options);
  const { plans: appPlans, apps } = await planApps(api, appFiles, files);
  const plans = await planPush(api, files, environment, apps, options.publish);
  // A draft may wait for a credential set that the deployment lacks. A version can't.
  if (options.publish) refuseErrors(plans.flatMap(({ problems }) => problems));

  if (!options.json) for (const text of [...appPlans.map(describeApp), ...plans.map(describe)]) console.log(text);
  if (!options.dryRun) await pMap(appPlans, (plan) => sendApp(api, plan, options.state), SEVERAL_AT_ONCE);
  const versions = options.dryRun ? undefined : await apply(api, plans, options);
  const workflows = plans.map((plan) => {
    const { id, file, changes, release, problems } = plan;
    return {
      id,
      file: file.source.file,
      action: actionOf(plan),
      changes,
      ...(release && { release }),
      problems,
      notes: file.notes,
      published: versions?.get(id) ?? null,
    };
  });
  const pushedApps = appPlans.map(({ app, file, action }) => ({ id: app.id, file: file.source.file, action }));
  if (options.json)
    printJson({ dryRun: options.dryRun === true, workflows, ...(pushedApps.length > 0 && { apps: pushedApps }) });
  else console.log(summary(api, plans, appPlans, options));
}
