import type { Ports, RunnableVersion } from '../engine/ports.ts';
import type { Start } from '../engine/views.ts';
import { actionsOf, stepsOf } from '../language/definition/reads/parts.ts';
import type { Definition } from '../language/definition/schema.ts';
import { oncePerObject } from '../language/remember.ts';
import type { Env } from '../platform/env.ts';
import { sealText, unsealText } from '../platform/sealed.ts';
import { loadVersion } from '../services/catalog/published.ts';
import { sealLink } from '../services/files/links.ts';
import { newInstanceId } from '../services/instances/client.ts';
import { sealKey } from '../services/instances/key-text.ts';
import { loadCredentials } from '../services/vault/credentials.ts';

export function portsOf(env: Env, instance: string): Ports {
  return {
    instance,
    now: () => env.clock.now(),
    random: env.random,
    uuid: env.uuid,
    wantsEvents: env.observe !== undefined,
    newInstanceId: () => newInstanceId(env),
    keyText: (id, nonce) => sealKey(env, instance, id, nonce),
    linkToken: (file, expires) => sealLink(env, file, expires),
    seal: (text) => sealText(env, text),
    unseal: (sealed) => unsealText(env, sealed),
    runCode: (work) => env.code.run(work),
  };
}

const hasCode = oncePerObject((definition: Definition): boolean =>
  stepsOf(definition).some((step) => actionsOf(step.value).some(({ value }) => value.type === 'code')),
);

/** Comes from the isolate's caches but for a few seconds now and then. Throws `unavailable`. */
export async function loadContext(
  env: Env,
  { workflow, version, draft }: Pick<Start, 'workflow' | 'version' | 'draft'>,
): Promise<RunnableVersion> {
  const { uid, definition, origin } = draft ?? (await loadVersion(env, workflow, version ?? 0));
  if (hasCode(definition)) await env.code.load();
  return { uid, definition, origin, credentials: await loadCredentials(env, definition.credentials ?? []) };
}
