// Every message to another object is committed with the state that caused it, and sent until it is acknowledged.
//
// Letters wait in the order in which they were posted, and are sorted from there onto routes, one for each destination.
// A route has one letter under way, or one group of them, so its receiver gets them in order and has only the sender's
// last `seq` to remember. A destination that does not answer holds up its own route and no other.
import type { Json } from '../../language/json/json.ts';
import type { NumberedCommand } from '../effects.ts';
import type { Core, Letter, LetterRoute, Run } from '../state/state.ts';
import type { Records } from '../storage/records.ts';
import { sizeOf } from '../storage/size.ts';
import { Table } from '../storage/table.ts';

/** This bounds the letters under way, and the size of the core. Further destinations wait for a route to finish. */
export const MOST_ROUTES = 8;
/** How many letters a commit may sort, beyond as many as were posted for it. */
const SORTED_AT_ONCE = 100;
/** How many letters that were called off a commit may throw away. */
const DISCARDED_AT_ONCE = 500;

/** How many further commands, and how many bytes of them, may go to a keystore along with the first on its route. */
const SHARING = { commands: 200, bytes: 256 * 1024 };

function destinationOf(message: Letter['message']): string {
  switch (message.type) {
    // A child's start shares its route with the cancel or retry that follows it.
    case 'start':
      return `instance ${message.start.instance}`;
    case 'notify':
      return `instance ${message.instance}`;
    case 'keystore':
      return `keystore ${message.command.store}`;
    // A target that asks again has the turn, so it must not wait behind all those that have yet to join.
    case 'throttle':
      return `${message.again ? 'permit' : 'throttle'} ${message.rule.workflow} ${message.rule.name}`;
    case 'lease':
      return `permit ${message.rule.workflow} ${message.rule.name}`;
    case 'resolve':
      return 'catalog';
    case 'segment':
    case 'dropFile':
    case 'dropUpload':
    case 'dropSource':
      return 'bucket';
  }
}

/**
 * Whether a letter is never to be sent, because the work that posted it has been stopped. An `end` or a `move` keeps
 * what the workflow had done before it: a change to a keystore, and the report of a failure. A cancel does not.
 */
export function isCalledOff({ floor, cancelled }: Core, { token, message }: Letter): boolean {
  if (token > floor) return false;
  switch (message.type) {
    case 'throttle':
    case 'resolve':
      return true;
    case 'lease':
      return message.want > 0;
    case 'start':
      return cancelled || message.start.trigger === 'child';
    case 'keystore':
      return cancelled;
    case 'notify':
      return message.notice.type === 'retry';
    case 'segment':
    case 'dropFile':
    case 'dropUpload':
    case 'dropSource':
      return false;
  }
}

/** Whether a letter has been given up on. No step runs until the instance is retried or cancelled. */
export function isHalted({ outbox }: Core): boolean {
  return outbox.routes.some(({ halted }) => halted);
}

export class Outbox {
  readonly letters: Table<Letter>;
  private posted = 0;

  constructor(
    records: Records,
    private readonly core: Core,
  ) {
    this.letters = new Table(records, 'outbox');
  }

  /** Whether `sort` has something to do. */
  get canSort(): boolean {
    return this.canRoute || this.calledOffRoute !== undefined;
  }

  /** Whether it has letters to send or to sort. */
  get busy(): boolean {
    return this.canRoute || this.core.outbox.routes.some(({ halted }) => !halted);
  }

  /** The routes whose first letter is to be sent. */
  get sendable(): LetterRoute[] {
    return this.core.outbox.routes.filter((route) => !route.halted && !this.beginsCalledOff(route));
  }

  /** `run` awaits the answer. */
  post(message: Letter['message'], run?: Run): void {
    this.add({ token: ++this.core.lastId, message, run: run?.id });
  }

  add(letter: Letter): void {
    this.letters.add(this.core.outbox.next++, letter);
    this.posted++;
  }

  /** The commands that wait behind this one for its keystore. With rows side by side, one trip for each would set the pace. */
  commandsBehind({ next }: Letter): NumberedCommand[] | undefined {
    if (next === undefined) return undefined;
    const commands: NumberedCommand[] = [];
    for (let place: number | undefined = next, room = SHARING.bytes; place !== undefined; ) {
      const { token: seq, message, next: after }: Letter = this.letters.get(place);
      room -= sizeOf(message as unknown as Json, room);
      if (message.type !== 'keystore' || room < 0 || commands.length === SHARING.commands) break;
      commands.push({ seq, command: message.command });
      place = after;
    }
    return commands;
  }

  /** Gives the halted routes another try. */
  resume(): void {
    for (const route of this.core.outbox.routes) route.halted = route.failingSince = undefined;
  }

  /** Puts waiting letters on their routes, and throws away those at the front of a route that were called off. */
  sort(): void {
    this.route(this.posted + SORTED_AT_ONCE);
    this.posted = 0;
    for (let left = DISCARDED_AT_ONCE; left > 0; left--) {
      const route = this.calledOffRoute;
      if (!route) return;
      this.acknowledge(route);
      this.route(1);
    }
  }

  private get canRoute(): boolean {
    const { first, next, routes } = this.core.outbox;
    return first < next && routes.length < MOST_ROUTES;
  }

  private get calledOffRoute(): LetterRoute | undefined {
    return this.core.outbox.routes.find((route) => this.beginsCalledOff(route));
  }

  private beginsCalledOff({ token, first }: LetterRoute): boolean {
    // Comparing the token first saves reading the letter.
    return token <= this.core.floor && isCalledOff(this.core, this.letters.get(first));
  }

  private route(most: number): void {
    const { outbox } = this.core;
    for (let left = most; left > 0 && this.canRoute; left--) {
      const place = outbox.first++;
      const { token, message } = this.letters.get(place);
      const destination = destinationOf(message);
      const route = outbox.routes.find((open) => open.destination === destination);
      if (route) {
        this.letters.get(route.last).next = place;
        route.last = place;
      } else outbox.routes.push({ destination, token, first: place, last: place });
    }
  }

  /** Removes the letter that the route had under way, and gives it. */
  acknowledge(route: LetterRoute): Letter {
    const { routes } = this.core.outbox;
    const letter = this.letters.get(route.first);
    this.letters.delete(route.first);
    route.halted = route.failingSince = undefined;
    if (letter.next === undefined) routes.splice(routes.indexOf(route), 1);
    else Object.assign(route, { first: letter.next, token: this.letters.get(letter.next).token });
    return letter;
  }
}
