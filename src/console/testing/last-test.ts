import { useQueryParam } from '../ui/url.ts';

interface LastTest {
  /** As it was typed. */
  payload?: string;
  instance?: string;
  /** Set once another test has been asked for. `instance` then only serves to suggest placeholders. */
  superseded?: boolean;
}

function keyOf(workflow: string): string {
  return `stepwell.v1.test:${workflow}`;
}

export function lastTestOf(workflow: string): LastTest {
  return JSON.parse(localStorage.getItem(keyOf(workflow)) ?? '{}');
}

export function keepLastTest(workflow: string, changes: Partial<LastTest>): void {
  localStorage.setItem(keyOf(workflow), JSON.stringify({ ...lastTestOf(workflow), ...changes }));
}

/** The value of `?test` that shows the last test, unless that was refused. */
export function testToReopen(workflow: string): string {
  const { instance, superseded } = lastTestOf(workflow);
  return instance && !superseded ? instance : 'new';
}

/** `?test=new` opens the dock with no instance yet. */
export function useTestInstanceId(): string | null {
  const test = useQueryParam('test');
  return test && test !== 'new' ? test : null;
}
