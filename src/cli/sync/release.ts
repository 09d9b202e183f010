// What `push --publish` would put live, and publishing just that.

import type { Changes, Published, Version, Workflow } from '../../api/shapes.ts';
import { changesSince } from '../../language/apps/freeze.ts';
import type { App } from '../../language/apps/schema.ts';
import type { Change } from '../../language/definition/changes.ts';
import { Failure } from '../../language/failure.ts';
import type { Json, JsonObject } from '../../language/json/json.ts';
import type { Api } from '../api.ts';
import { maskedChanges } from '../sources/typed-secrets.ts';

export interface Release {
  /** The version that starts get now, if any does. */
  live: number | null;
  /** How the file differs from that version, with typed secrets masked. */
  changes: Change[];
  /** Set if the file is the newest version, which has been paused or deactivated. Publishing would undo that. */
  heldBack: number | null;
}

export async function planRelease(api: Api, remote: Workflow | null, draft: JsonObject, apps: App[]): Promise<Release> {
  async function changesFrom(number: number | null): Promise<Change[]> {
    const version =
      number === null ? null : await api.call<Version>('GET', `/workflows/${remote?.id}/versions/${number}`);
    const before = version && { ...version.definition, apps: version.apps };
    const sides = [before, draft, ...apps, ...Object.values(version?.apps ?? {})] as Json[];
    return maskedChanges(changesSince(before, draft, apps), sides);
  }
  const { version: live = null, latestVersion: newest = null } = remote ?? {};
  const isHeldBack = newest !== live && (await changesFrom(newest)).length === 0;
  return { live, changes: await changesFrom(live), heldBack: isHeldBack ? newest : null };
}

export function isDue({ changes, heldBack }: Release): boolean {
  return changes.length > 0 && heldBack === null;
}

/** Refuses if the draft or the live version is no longer the one that was compared. Gives the new version. */
export async function publishRelease(
  api: Api,
  { id, etag }: Workflow,
  { live }: Release,
  message?: string,
): Promise<number> {
  const { version, fingerprint } = await api.call<Changes>('GET', `/workflows/${id}/changes`);
  if (version !== live) {
    throw new Failure('precondition_failed', `The live version of ${id} changed during the push. Push again.`);
  }
  const sending = { body: { message, fingerprint }, headers: { 'if-match': etag } };
  return (await api.call<Published>('POST', `/workflows/${id}/publish`, sending)).version;
}
