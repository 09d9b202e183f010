import { MOCKS_PATH } from '../../api/mocks.ts';
import type { Workflow } from '../../api/shapes.ts';
import { BASE_PATH } from '../../language/base-path.ts';
import { Failure } from '../../language/failure.ts';
import { Api } from '../api.ts';
import { Door } from '../local/door.ts';
import { loadExamples } from '../local/examples.ts';
import { isTaken } from '../local/port.ts';
import { prepareServer, runServer } from '../local/server.ts';
import { State } from '../local/state.ts';
import { openMocks } from '../mocks/mocks.ts';
import { Received } from '../mocks/received.ts';
import { listReceived } from '../mocks/route.ts';

const EXAMPLE = { id: 'refund-approval', payload: '{"order": "A-1001", "amount": 250}' };

/** Two servers on one folder would both run every timer. The port tells a live server from a reused process id. */
async function refuseSecondServer(state: State): Promise<void> {
  const other = state.server();
  if (!other || !(await isTaken(Number(new URL(other.origin).port)))) return;
  const cause = `${state.folder} is in use by the server at ${other.origin} (process ${other.pid}).`;
  throw new Failure('state_in_use', `${cause} Stop it, or choose another folder with --state.`);
}

/** Starts the approval example, or lists the workflows if that is gone. */
async function curlLine(api: Api, key: string): Promise<string> {
  const example = await api.find<Workflow>(`/workflows/${EXAMPLE.id}`);
  const curl = `curl -H 'Authorization: Bearer ${key.replaceAll("'", "'\\''")}' ${api.origin}${BASE_PATH}`;
  return example?.version ? `${curl}/start/${EXAMPLE.id} -d '${EXAMPLE.payload}'` : `${curl}/workflows`;
}

async function welcome(origin: string, state: State): Promise<void> {
  const key = state.secrets().ADMIN_KEY;
  const api = new Api(origin, key);
  await loadExamples(api, state);
  console.log(`
Stepwell is running. Ctrl-C stops it.

  Address  ${origin}
  Key      ${key}
  Console  ${origin}/#key=${encodeURIComponent(key)}
  Data     ${state.folder}

The examples call mock services, which run here too. See what they were sent at ${origin}/mocks

Try it:

  ${await curlLine(api, key)}
`);
}

async function serve(state: State, door: Door, origin: string): Promise<never> {
  const received = new Received(state);
  process.on('exit', () => received.save());
  door.get(BASE_PATH + MOCKS_PATH, (call, reply) => listReceived(received, origin, call, reply));
  const options = await prepareServer(state);
  const mocks = await openMocks(received);
  return runServer(options, door, mocks, () => welcome(origin, state)).finally(mocks.close);
}

export async function dev(options: { port: number; state: string }): Promise<void> {
  const state = new State(options.state);
  await refuseSecondServer(state);
  const door = new Door();
  const origin = await door.open(options.port);
  try {
    state.create();
    state.claim(origin);
    process.on('exit', () => state.release());
    // Stopping at once is as safe as a crash. This comes before Miniflare's handlers, which would exit with an error.
    for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.on(signal, () => process.exit(0));
    console.log('Starting Stepwell...');
    await serve(state, door, origin);
  } finally {
    door.close();
  }
}
