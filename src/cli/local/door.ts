// The port that callers use. workerd closes a connection that has been idle for five seconds, and when it is busy it
// does so with the next call already sent. So each call is passed on over a new connection, and callers keep theirs here.
import { createServer, type IncomingMessage, request, type ServerResponse } from 'node:http';
import type { Code } from '../../language/codes.ts';
import { HOST, listen } from './port.ts';
import { maxHeaderSize, passedHeaders, relay } from './relay.ts';

/** Miniflare is steered with these, and asks for no key. */
const MINIFLARE_HEADERS = /^mf-/i;

type Answer = (call: IncomingMessage, reply: ServerResponse) => Promise<void>;

export function sendJson(reply: ServerResponse, status: number, body: object): void {
  const headers = { 'content-type': 'application/json', 'cache-control': 'no-store' };
  reply.writeHead(status, { ...headers, ...(status === 503 && { 'retry-after': '1' }) }).end(JSON.stringify(body));
}

export function refuse(reply: ServerResponse, status: number, code: Code, message: string): void {
  sendJson(reply, status, { error: { code, message } });
}

function sayRestarting(reply: ServerResponse): void {
  refuse(reply, 503, 'unavailable', 'The local server is restarting. Try again shortly.');
}

function passOn(call: IncomingMessage, reply: ServerResponse, port: string): void {
  const { method, url: path } = call;
  const headers = passedHeaders(call, MINIFLARE_HEADERS) as never;
  const onward = request({ host: HOST, port, method, path, headers, agent: false, maxHeaderSize });
  relay(call, reply, onward, () => sayRestarting(reply));
}

export class Door {
  /** workerd's port, or undefined while it starts. */
  #behind: string | undefined;
  #waiting: (() => void)[] = [];
  readonly #own = new Map<string, Answer>();
  readonly #server = createServer({ requestTimeout: 0, keepAliveTimeout: 120_000, maxHeaderSize }, (call, reply) =>
    this.#take(call, reply),
  );

  /** Gives its address. Calls wait until `leadTo` says where workerd is. */
  async open(port: number): Promise<string> {
    return `http://${HOST}:${await listen(this.#server, port)}`;
  }

  /** A GET of this path is answered here, and never reaches workerd. */
  get(path: string, answer: Answer): void {
    this.#own.set(path, answer);
  }

  /** With null, calls wait again. */
  leadTo(origin: string | null): void {
    this.#behind = origin === null ? undefined : new URL(origin).port;
    for (const take of this.#waiting.splice(0)) take();
  }

  close(): void {
    this.#server.close().closeAllConnections();
  }

  #take(call: IncomingMessage, reply: ServerResponse): void {
    if (call.destroyed) return;
    const path = URL.parse(call.url as string, `http://${HOST}`)?.pathname ?? '';
    const own = call.method === 'GET' && this.#own.get(path);
    // Miniflare's own routes are there, and they ask for no key.
    if (path.startsWith('/cdn-cgi/')) refuse(reply, 404, 'not_found', 'There is nothing at this address.');
    else if (own) own(call, reply).catch(() => sayRestarting(reply));
    else if (this.#behind) passOn(call, reply, this.#behind);
    else this.#waiting.push(() => this.#take(call, reply));
  }
}
