// The `auth` of a request or a stream.
import { entriesOf } from '../definition/reads/parts.ts';
import type { RequestDefinition } from '../definition/schema.ts';
import type { Json } from '../json/json.ts';
import { pointer } from '../json/pointer.ts';
import { covers, patternsOf } from '../messages/host-patterns.ts';
import { listed, quoted } from '../names.ts';
import { checkSet } from './credentials.ts';
import { type CheckedWorkflow, isConstant, isText } from './workflow.ts';

type Authenticated = Partial<Pick<RequestDefinition, 'auth' | 'url' | 'headers' | 'username' | 'password'>>;

/** The scheme, host and port of a URL, if no placeholder has a part in them. */
function fixedOrigin(url: string | undefined): URL | null {
  const [, scheme = 'https://', host] =
    /^(https?:\/\/)?([^/?#{}]+)(?:[/?#]|$)/i.exec(isText(url) ? url.trim() : '') ?? [];
  return host && !host.endsWith(':') && URL.canParse(scheme + host) ? new URL(scheme + host) : null;
}

function checkNoOtherLogin(request: Authenticated, path: string, { report }: CheckedWorkflow): void {
  const headers = entriesOf<Json>(typeof request.headers === 'string' ? {} : request.headers);
  const clashes = [
    ...(['username', 'password'] as const).flatMap((name) => (request[name] ? `${path}/${name}` : [])),
    ...headers.flatMap(([name, value]) =>
      name.toLowerCase() === 'authorization' && value !== null ? pointer(`${path}/headers`, name) : [],
    ),
  ];
  for (const at of clashes) {
    report.error('invalid_value', at, 'The connection in "auth" authenticates this request already. Take this out.');
  }
}

/** `where` is the property to point at if the connection does not go to the request's host. */
export function checkAuth(request: Authenticated, path: string, workflow: CheckedWorkflow, where = 'url'): void {
  const { report } = workflow;
  if (!isText(request.auth)) return;
  checkNoOtherLogin(request, path, workflow);
  const set = isConstant(request.auth) ? checkSet(workflow, request.auth, `${path}/auth`) : undefined;
  if (!set) return;
  if (!set.auth) {
    const remedy = 'Give it "auth" in the vault, or read its values with {{CREDENTIAL}}.';
    report.error('not_a_connection', `${path}/auth`, `The set ${quoted(set.name)} is not a connection. ${remedy}`);
    return;
  }
  const origin = fixedOrigin(request.url);
  if (!origin || patternsOf(set.auth.hosts).some((entry) => covers(entry, origin))) return;
  // Only a warning, since the set can be mended with no new version.
  const message = `The connection ${quoted(set.name)} goes only to ${listed(set.auth.hosts)}, so this request would fail. Correct the URL, or add ${origin.host} to its "hosts".`;
  report.warn('host_not_allowed', `${path}/${where}`, message);
}
