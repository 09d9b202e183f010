// Plays a test on the real API and the real objects, in memory.

import type { SendMailOptions } from 'nodemailer';
import { beginWatching } from '../../admission/alerts/alerts.ts';
import { loadParser } from '../../admission/inbox/inbox.ts';
import { serve } from '../../api/app.ts';
import type { InstanceView } from '../../engine/views.ts';
import { MemoryClock } from '../../host/memory/clock.ts';
import { World } from '../../host/memory/world.ts';
import { BASE_PATH } from '../../language/base-path.ts';
import type { Definition } from '../../language/definition/schema.ts';
import { cloneJson, type Json, type JsonObject, setOwn } from '../../language/json/json.ts';
import type { Mailbox } from '../../language/messages/addresses.ts';
import type { Env } from '../../platform/env.ts';
import type { MailSession } from '../../platform/mail.ts';
import { findWorkflow } from '../../services/catalog/published.ts';
import { findFile } from '../../services/files/find.ts';
import { storeUpload } from '../../services/files/uploads.ts';
import { askInstance } from '../../services/instances/client.ts';
import { applyKeystore, listEntries } from '../../services/keystores/keystores.ts';
import { LOCAL_PRIVATE_HOSTS } from '../local/setup.ts';
import { MOCK_HOSTS } from '../mocks/services.ts';
import { IN_CHECKOUT, packagePath } from '../package.ts';
import { shownBytes } from './files.ts';
import type { Operation } from './format.ts';
import type { Outside, SentEmail } from './outside.ts';
import type { Scene, Stage, TestCall } from './stage.ts';

/** As under `stepwell dev`. */
const DEPLOYMENT = { origin: 'http://127.0.0.1:8787', allowedPrivateHosts: `${LOCAL_PRIVATE_HOSTS},${MOCK_HOSTS}` };
/** What a workflow can call on its own deployment with no mock. */
const SERVED = new RegExp(`^(?:POST ${BASE_PATH}/(?:start|execute)|GET ${BASE_PATH}/links)/`);

function describe({ from, subject = '', text, html, attachments = [] }: SendMailOptions, to: string[]): SentEmail {
  return {
    from: (from as Mailbox).address,
    to,
    subject,
    text: text === undefined ? null : String(text),
    html: html === undefined ? null : String(html),
    attachments: attachments.map(({ filename, content }) => ({
      name: String(filename),
      text: shownBytes(content as Uint8Array),
    })),
  };
}

function mailSessionOf(outside: Outside): MailSession {
  return {
    async send(message, recipients) {
      const answers = recipients.map((address) => ({ address, status: outside.recipient(address) }));
      const accepted = answers.filter(({ status }) => status === 250).map(({ address }) => address);
      if (accepted.length > 0) outside.emails.push(describe(message, accepted));
      const rejected = answers.filter(({ status }) => status !== 250);
      return { accepted, rejected: rejected.map((answer) => ({ ...answer, message: String(answer.status) })) };
    },
    close: () => undefined,
  };
}

/** Offline, an action gets a workflow's newest version, whichever it names. */
function withoutVersions(definition: Definition): Definition {
  const copy = cloneJson(definition as Json) as Definition;
  const actions = copy.steps?.flatMap((step) => step.eval ?? []).flatMap((entry) => entry.actions ?? []);
  for (const action of actions ?? []) if ('version' in action) action.version = undefined;
  return copy;
}

export class OfflineStage implements Stage {
  private readonly world: World;
  private readonly env: Env;

  constructor(
    private readonly scene: Scene,
    observe?: Env['observe'],
  ) {
    const { now, seed, outside } = scene;
    this.world = new World({
      ...DEPLOYMENT,
      clock: new MemoryClock(now),
      seed,
      migrations: packagePath(IN_CHECKOUT ? 'migrations' : 'dist/service/migrations'),
      observe,
      fetch: (request) => outside.fetch(request),
      openMail: () => mailSessionOf(outside),
      serve(request, env, depth) {
        if (!SERVED.test(`${request.method} ${new URL(request.url).pathname}`)) return outside.fetch(request);
        const sendsKey = request.headers.has('authorization') || request.headers.has('x-api-key');
        return serve(request, env, depth, sendsKey ? 'stepwell' : 'anyone');
      },
    });
    this.env = this.world.env;
  }

  async upload(name: string, bytes: Uint8Array): Promise<string> {
    return (await storeUpload(this.env, { body: new Blob([bytes]).stream() }, { name })).id;
  }

  async publish(workflows: Map<string, Definition>): Promise<void> {
    const unversioned = [...workflows].map(([id, definition]) => [id, withoutVersions(definition)] as const);
    await this.world.publish(new Map(unversioned), this.scene.credentials);
    if (!this.scene.alerts) return;
    for (const id of workflows.keys()) await this.world.run(beginWatching(this.env, await findWorkflow(this.env, id)));
  }

  post(path: string, { body, headers, query }: TestCall): Promise<Response> {
    const url = `${DEPLOYMENT.origin}${BASE_PATH}${path}?${new URLSearchParams(query)}`;
    const request = new Request(url, { method: 'POST', headers, body });
    return this.world.run(serve(request, this.env, 0, 'stepwell'));
  }

  open(path: string): Promise<Response> {
    const request = new Request(`${DEPLOYMENT.origin}${BASE_PATH}${path}`, { headers: { accept: 'text/html' } });
    return this.world.run(serve(request, this.env, 0));
  }

  async mail(call: TestCall): Promise<Response> {
    await loadParser();
    return this.post('/inbox', { ...call, headers: { ...call.headers, 'x-api-key': this.env.ADMIN_KEY } });
  }

  wait(milliseconds: number): Promise<void> {
    return this.world.clock.pass(milliseconds);
  }

  async operate(instance: string, action: Operation | 'migrate', version?: number): Promise<string | undefined | null> {
    const operated = await this.world.run(askInstance(this.env, instance, 'operate', { action, version }));
    return operated === null ? null : operated.refusal?.message;
  }

  async republish(id: string, definition: Definition): Promise<number> {
    await this.world.publish(new Map([[id, withoutVersions(definition)]]), []);
    return (await this.world.run(findWorkflow(this.env, id)))?.ready as number;
  }

  async follow(link: string): Promise<void> {
    await this.world.run(serve(new Request(link, { method: 'POST' }), this.env, 0));
  }

  view(instance: string): Promise<InstanceView | null> {
    return this.world.run(askInstance(this.env, instance, 'view'));
  }

  async readFile(id: string): Promise<Uint8Array> {
    const file = await this.world.run(findFile(this.env, id));
    return new Uint8Array(await new Response(file?.read()).arrayBuffer());
  }

  async keystore(store: string): Promise<JsonObject> {
    const entries: JsonObject = {};
    const query = { prefix: '', after: '', limit: 500, reveal: true };
    for (;;) {
      const { items, cursor } = await this.world.run(listEntries(this.env, store, query));
      for (const { key, value } of items) setOwn(entries, key, value);
      if (cursor === null) return entries;
      query.after = cursor;
    }
  }

  async setKeystore(store: string, key: string, value: Json): Promise<void> {
    await this.world.run(applyKeystore(this.env, { store, op: 'set', key, value }, null));
  }

  close(): void {
    this.world.close();
  }
}
