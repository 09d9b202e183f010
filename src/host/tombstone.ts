// For how long an erased instance leaves a tombstone.

import type { Core } from '../engine/state/state.ts';
import type { Trigger } from '../engine/views.ts';
import { DAY_MS } from '../language/time/periods.ts';
import { NEVER } from './alarm.ts';

/** How late a call from the Worker may still be sent again. */
export const TOMBSTONE_MS = 60_000;
/** How late a start from another object may still arrive. */
export const RESENT_MS = 30 * DAY_MS;

/** Whether the start comes from another object, which sends it until it is taken. */
export function isResent(trigger: Trigger): boolean {
  return ['child', 'handler', 'schedule', 'alert'].includes(trigger);
}

/** Until when an erased instance must be remembered, so that a start that is sent again runs nothing. */
export function tombstoneEnd({ trigger, startKey, created, began, erased }: Core): number {
  if (isResent(trigger)) return created + RESENT_MS;
  // An erasure that somebody asks for can come in the middle of any call, so the tombstone's time counts from the
  // erasure. Otherwise only the start can be sent again, so it counts from then.
  return startKey === null ? ((erased === 'replying' && began) || created) + TOMBSTONE_MS : NEVER;
}
