import type { Handler, Hono } from 'hono';
import { cors } from 'hono/cors';
import { methodNotAllowed as allowedMethods } from 'hono/method-not-allowed';
import { BASE_PATH } from '../../language/base-path.ts';
import { refuseLink } from '../pages/dead-links.ts';
import { methodNotAllowed } from './errors.ts';
import type { Incoming, Route } from './route.ts';

export type Router = Hono<{ Bindings: Omit<Incoming, 'request' | 'params'> }>;

export function mount(app: Router, routes: Route[]): void {
  const onMethodNotAllowed = ({ req }: { req: { method: string; raw: Request } }, methods: string[]): Response =>
    refuseLink(req.raw, methodNotAllowed(req.method, methods.filter((method) => method !== 'HEAD').join(', ')));
  const pathOf = ({ spec }: Route): string =>
    `${BASE_PATH}${spec.path.replaceAll(/\{(\w+)\}/g, ':$1')}${spec.rest ? '{.+}' : ''}`;
  const allowing = cors({ allowMethods: ['POST'], exposeHeaders: ['*'], maxAge: 86_400 });
  for (const route of routes.filter(({ spec }) => spec.cors)) {
    // Hono's CORS handling builds each response twice, so only browsers go through it. A browser always names its
    // origin.
    app.use(pathOf(route), (context, next) => (context.req.header('origin') ? allowing(context, next) : next()));
  }
  app.use(allowedMethods({ app, onMethodNotAllowed }));
  for (const route of routes) {
    const handler: Handler = ({ req, env }) => {
      const answer = route.run({ ...env, request: req.raw, params: req.param() });
      return route.spec.link ? answer.catch((error) => refuseLink(req.raw, error)) : answer;
    };
    app.on(route.spec.otherMethods ? 'ALL' : route.spec.method, pathOf(route), handler);
  }
}
