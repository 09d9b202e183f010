import { DurableObject } from 'cloudflare:workers';
import { receiveRouted } from '../../admission/inbox/inbox.ts';
import { wait } from '../../platform/clock.ts';
import { type Env, type ObjectKind, perIsolate, type Serve, type Wire } from '../../platform/env.ts';
import { askInstance } from '../../services/instances/client.ts';
import { OBJECTS } from '../objects.ts';
import { envOf, type WakeMessage, type WorkerBindings } from './env.ts';
import { Turns } from './turns.ts';

const turnsOf = perIsolate(() => new Turns());

const LONGEST_BREATHLESS_MS = 20;
const lastBreath = perIsolate(() => ({ at: 0 }));

/**
 * workerd looks at its sockets only when it has nothing else to do, and local objects that call each other always leave
 * it something. So every so often, all calls wait for a timer, which lets other callers in.
 */
async function breathe(env: Env): Promise<void> {
  const breath = lastBreath(env);
  if (Math.abs(env.clock.now() - breath.at) < LONGEST_BREATHLESS_MS) return;
  await wait(env.clock, 0);
  breath.at = env.clock.now();
}

/** The class that Cloudflare runs for one kind of object. */
export function durableObject(kind: ObjectKind, serve: Serve): typeof DurableObject<WorkerBindings> {
  return class extends DurableObject<WorkerBindings> {
    readonly #env = envOf(this.env, serve, true);
    readonly object = new OBJECTS[kind](this.ctx, this.#env);
    /** Whether it has done anything since it was opened. */
    #used = false;

    async command(method: string, input: Wire, hops = 1): Promise<Wire> {
      this.object.invoked(hops);
      this.#used = true;
      await breathe(this.#env);
      return this.object.command(method, input);
    }

    override async alarm(info?: AlarmInvocationInfo): Promise<void> {
      this.object.invoked(0);
      const opened = !this.#used;
      const turn = opened ? turnsOf(this.#env).take(this.ctx.id.toString(), this.#env.clock.now()) : null;
      if (turn === null) {
        this.#used = true;
        // When many alarms ring at once, a timer fires only after all have begun. The work waits for that, because
        // until then memory is short and workerd does not notice closed connections.
        if (opened) await wait(this.#env.clock, 0);
        return this.object.alarm(info?.retryCount);
      }
      await this.object.putOff(turn, info?.retryCount);
      // An idle object stays open for ten seconds. Aborting it is the only way to close its storage sooner.
      if (!this.#used) this.ctx.abort('The alarm waits for its turn.');
    }
  };
}

export function worker(serve: Serve): ExportedHandler<WorkerBindings, WakeMessage> {
  return {
    fetch: (request, bindings) => serve(request, envOf(bindings, serve), 0),

    email: (message, bindings) => receiveRouted(envOf(bindings, serve), message),

    // A message that fails is not sent again: the instance's alarm follows within seconds.
    async queue({ messages }, bindings) {
      const env = envOf(bindings, serve);
      const instances = new Set(messages.map(({ body }) => body.instance));
      // Locally, the objects share this isolate. One that waits for its turn is left to its alarm.
      const wanted = [...instances].filter((instance) => !turnsOf(env).isWaiting(instance, env.clock.now()));
      await Promise.allSettled(wanted.map((instance) => askInstance(env, instance, 'wake')));
    },
  };
}
