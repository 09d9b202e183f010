import { waitUntil } from 'cloudflare:workers';
import { oncePerObject } from '../../language/remember.ts';
import type { Clock } from '../../platform/clock.ts';
import type { Bindings, Env, Serve } from '../../platform/env.ts';
import { code } from './code.ts';
import { patientClock } from './patient-clock.ts';
import { openSmtp } from './smtp.ts';
import { unpacking } from './unpacking.ts';

/** Only says "wake up": what is due, and when, lives in the instance. */
export interface WakeMessage {
  instance: string;
}

export interface WorkerBindings extends Bindings {
  WAKE: Queue<WakeMessage>;
  /** Only `stepwell dev` sets this, as `name:port`. The mail server of that name listens on that port of this machine. */
  LOOPBACK_MAIL?: string;
}

const clock: Clock = {
  now: () => Date.now(),
  after(ms, run) {
    const timer = setTimeout(run, ms);
    return () => clearTimeout(timer);
  },
};

const RUNTIME: Omit<Env, keyof Bindings | 'serve' | 'wake' | 'clock' | 'openMail'> = {
  random: () => Number((crypto.getRandomValues(new BigUint64Array(1))[0] as bigint) >> 11n) / 2 ** 53,
  uuid: () => crypto.randomUUID(),
  fetch: (request) => fetch(request),
  inBackground: (work) => waitUntil(work),
  fixedLength: (length) => new FixedLengthStream(length),
  code,
  unpacking,
  isolate: {},
};

function mailOpener({ LOOPBACK_MAIL }: WorkerBindings): Env['openMail'] {
  const [name, port] = LOOPBACK_MAIL?.split(':') ?? [];
  const onLoopback = { host: '127.0.0.1', port: Number(port), security: 'none' } as const;
  return (server, clientName) => openSmtp(server.host === name ? { ...server, ...onLoopback } : server, clientName);
}

/** Copying the platform's object is slow, and it is the same one for every call. */
const plainCopy = oncePerObject((bindings: WorkerBindings) => ({
  ...bindings,
  ...RUNTIME,
  openMail: mailOpener(bindings),
}));

export function envOf(bindings: WorkerBindings, serve: Serve, isObject = false): Env {
  const wake: Env['wake'] = async (instance, afterMs) => {
    await bindings.WAKE.send({ instance }, { delaySeconds: Math.ceil(afterMs / 1000) });
  };
  return { ...plainCopy(bindings), serve, wake, clock: isObject ? patientClock(clock) : clock };
}
