import { Hono } from 'hono';
import type { Actor } from '../admission/actor.ts';
import { Failure, notFound } from '../language/failure.ts';
import type { Env } from '../platform/env.ts';
import { discardBody } from './http/body.ts';
import { errorResponse } from './http/errors.ts';
import { openApiDocument } from './http/openapi.ts';
import { originOf, type Route } from './http/route.ts';
import { mount, type Router } from './http/router.ts';
import { refuseLink } from './pages/dead-links.ts';
import { alertRoutes } from './routes/alerts.ts';
import { apiKeyRoutes } from './routes/api-keys.ts';
import { appRoutes } from './routes/apps.ts';
import { auditRoutes } from './routes/audit.ts';
import { batchRoutes } from './routes/batches.ts';
import { connectionRoutes } from './routes/connections.ts';
import { credentialRoutes } from './routes/credentials.ts';
import { draftRoutes } from './routes/drafts.ts';
import { fileRoutes } from './routes/files.ts';
import { hookRoutes } from './routes/hooks.ts';
import { inboxRoutes } from './routes/inbox.ts';
import { instanceListRoutes } from './routes/instance-list.ts';
import { instanceRoutes } from './routes/instances.ts';
import { jobRoutes } from './routes/jobs.ts';
import { keystoreRoutes } from './routes/keystores.ts';
import { metricsRoute } from './routes/metrics.ts';
import { publishingRoutes } from './routes/publishing.ts';
import { refusalRoutes } from './routes/refusals.ts';
import { runningRoutes } from './routes/running.ts';
import { statsRoutes } from './routes/stats.ts';
import { subscriptionRoutes } from './routes/subscriptions.ts';
import { testRunRoutes } from './routes/test-runs.ts';
import { uploadRoutes } from './routes/uploads.ts';
import { versionRoutes } from './routes/versions.ts';
import { workflowRoutes } from './routes/workflows.ts';

export const routes: Route[] = [
  ...runningRoutes,
  ...hookRoutes,
  ...inboxRoutes,
  ...batchRoutes,
  ...refusalRoutes,
  ...keystoreRoutes,
  ...workflowRoutes,
  ...draftRoutes,
  ...publishingRoutes,
  ...versionRoutes,
  ...instanceListRoutes,
  ...statsRoutes,
  ...alertRoutes,
  metricsRoute,
  ...instanceRoutes,
  ...jobRoutes,
  ...testRunRoutes,
  ...appRoutes,
  ...credentialRoutes,
  ...connectionRoutes,
  ...fileRoutes,
  ...uploadRoutes,
  ...apiKeyRoutes,
  ...auditRoutes,
  ...subscriptionRoutes,
];

// The path is matched as it came, still encoded, so that a key may hold any character.
const app: Router = new Hono({ getPath: (request) => new URL(request.url).pathname });
mount(app, routes);
app.get('/health', (context) => context.json({ status: 'ok' }));
app.get('/metrics', ({ env, req }) => metricsRoute.run({ ...env, request: req.raw, params: {} }));
app.get('/openapi.json', (context) =>
  context.json(openApiDocument(routes, originOf(context.env.env, context.req.raw))),
);
app.notFound(({ req }) => refuseLink(req.raw, notFound(`route ${req.path}. /openapi.json lists them`)));
app.onError((error) => errorResponse(error));

const SECRETS = ['ADMIN_KEY', 'SECRET_KEYS'] as const;

function checkSettings(env: Env): Failure | null {
  if (env.PUBLIC_URL && !(/^https?:\/\//i.test(env.PUBLIC_URL) && URL.canParse(env.PUBLIC_URL))) {
    const message = 'Set PUBLIC_URL to an address with its scheme, such as https://flows.example.com.';
    return new Failure('not_configured', message, { missing: ['PUBLIC_URL'] });
  }
  const missing = SECRETS.filter((name) => !/[^\s,]/.test(env[name] ?? ''));
  if (missing.length === 0) return null;
  const commands = missing.map((name) => `"stepwell wrangler secret put ${name}"`).join(' and ');
  const message = `Set ${missing.join(' and ')} to long random text: run "stepwell deploy", or ${commands}.`;
  return new Failure('not_configured', message, { missing });
}

/** Serves a request from outside (`depth` 0), or one that a workflow makes to this deployment. */
export async function serve(request: Request, env: Env, depth: number, actor?: Actor): Promise<Response> {
  const fault = checkSettings(env);
  const response = fault ? errorResponse(fault) : await app.fetch(request, { env, depth, actor });
  await discardBody(env.clock, request);
  return response;
}
