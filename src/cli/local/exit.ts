// The way out for a workflow's requests. A busy workerd does not notice for seconds that a connection which it keeps has
// been closed, and a request sent over it fails. So Node, which is never that busy, holds the connections to the outside.
import http, { type IncomingMessage, type ServerResponse } from 'node:http';
import https from 'node:https';
import { HttpOptions_Style, type WorkerOptions } from 'miniflare';
import type { Mocks } from '../mocks/mocks.ts';
import { newSecret } from '../secrets.ts';
import { HOST, listen } from './port.ts';
import { maxHeaderSize, passedHeaders, relay } from './relay.ts';

/** Carries a secret that only workerd is told, so that no other program can send through the exit. */
const PASS_HEADER = 'stepwell-exit-pass';
const NOT_SENT = new RegExp(`^(host|${PASS_HEADER})$`, 'i');

export interface Exit {
  /** Takes the Worker's requests. The connections that it opens itself, as for email, go straight out. */
  worker: WorkerOptions;
  close(): void;
}

function sendOut(call: IncomingMessage, reply: ServerResponse): void {
  const url = new URL(call.url as string);
  const headers = ['Host', url.host, ...passedHeaders(call, NOT_SENT)] as never;
  const onward = (url.protocol === 'https:' ? https : http).request(url, {
    method: call.method,
    headers,
    maxHeaderSize,
  });
  reply.sendDate = false;
  relay(call, reply, onward, () => reply.destroy());
}

/** A request that `mocks` takes does not go out. */
export async function openExit(mocks?: Pick<Mocks, 'take'>): Promise<Exit> {
  const pass = newSecret();
  // It never closes an idle connection, which would bring the fault back.
  const options = {
    keepAliveTimeout: 0,
    requestTimeout: 0,
    headersTimeout: 0,
    requireHostHeader: false,
    maxHeaderSize,
  };
  const server = http.createServer(options, (call, reply) => {
    if (call.headers[PASS_HEADER] !== pass || !URL.canParse(call.url as string)) return void reply.destroy();
    // A mock shows the headers that it was sent.
    delete call.headers[PASS_HEADER];
    if (!mocks?.take(call, reply)) sendOut(call, reply);
  });
  const external = {
    address: `${HOST}:${await listen(server, 0)}`,
    http: { style: HttpOptions_Style.PROXY, injectRequestHeaders: [{ name: PASS_HEADER, value: pass }] },
  };
  return {
    worker: {
      name: 'exit',
      modules: true,
      script: 'export default { fetch: (request, { NODE }) => NODE.fetch(request) };',
      compatibilityDate: '2026-04-21',
      compatibilityFlags: ['connect_pass_through', 'experimental'],
      serviceBindings: { NODE: { external } },
      stripCfConnectingIp: false,
    },
    close: () => server.close().closeAllConnections(),
  };
}
