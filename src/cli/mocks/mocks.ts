// The services that the examples call, inside `stepwell dev`. The exit hands over the requests for their host names, so
// those need no port. Email does not pass through the exit, so the mail server has a free port, which the Worker is told.
import type { IncomingMessage, ServerResponse } from 'node:http';
import { SMTPServer } from 'smtp-server';
import { listen } from '../local/port.ts';
import { describeEmail, describeRequest } from './describe.ts';
import type { Received } from './received.ts';
import { answerOf, isMockHost, MAIL_HOST } from './services.ts';

export interface Mocks {
  /** Answers the request if it is for a mock, and says whether it was. */
  take(call: IncomingMessage, reply: ServerResponse): boolean;
  /** The Worker's setting `LOOPBACK_MAIL`. */
  loopbackMail: string;
  close(): void;
}

async function answer(received: Received, url: URL, call: IncomingMessage, reply: ServerResponse): Promise<void> {
  const request = await describeRequest(call);
  const { status, type, body } = answerOf(url, call.headers);
  received.add({ ...request, status });
  reply.writeHead(status, { 'content-type': type, 'content-length': Buffer.byteLength(body) }).end(body);
}

/** It takes any login, and delivers nothing. */
function mailServer(received: Received): SMTPServer {
  const server = new SMTPServer({
    disabledCommands: ['STARTTLS'],
    disableReverseLookup: true,
    allowInsecureAuth: true,
    authOptional: true,
    onAuth: ({ username }, _session, done) => done(null, { user: username }),
    onData(stream, { envelope: { mailFrom, rcptTo } }, done) {
      const recipients = rcptTo.map(({ address }) => address);
      describeEmail(stream, mailFrom ? mailFrom.address : '', recipients).then((email) => {
        received.add(email);
        done();
      }, done);
    },
  });
  // A sender that hangs up is an error to the server.
  server.on('error', () => undefined);
  return server;
}

export async function openMocks(received: Received): Promise<Mocks> {
  const { server } = mailServer(received);
  return {
    take(call, reply) {
      const url = new URL(call.url as string);
      if (!isMockHost(url.hostname)) return false;
      answer(received, url, call, reply).catch(() => reply.destroy());
      return true;
    },
    loopbackMail: `${MAIL_HOST}:${await listen(server, 0)}`,
    close: () => void server.close(),
  };
}
