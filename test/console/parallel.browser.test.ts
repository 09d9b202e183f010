import { expect, test } from 'vitest';
import { executes, keysTo } from '../support/build.ts';
import { api, open, panel, returns, step, textOf } from './support/browser.ts';

test('the graph shows where branches fork, and where they join', async () => {
  const fork = { type: 'parallel', name: 'quotes', nextStep: keysTo('dhl', 'post') };
  const id = await api.draft([
    step('a', fork, returns('{{memory.quotes}}')),
    step('dhl', executes('convert')),
    step('convert', returns({ price: 1 })),
    step('post', returns({ price: 2 })),
  ]);
  const page = await open(`/workflows/${id}`);
  const join = page.getByRole('button', { name: 'Join: quotes' });
  await page.getByRole('button', { name: 'Show all' }).click();
  await join.click();
  await textOf(panel(page)).toContain('Add branch');
  await textOf(panel(page)).toMatch(/Branches\s+Branch name/);
  await textOf(panel(page)).not.toMatch(/Keys|Key name/);
  const wires = (kind) => page.locator(`.wire[data-kind="${kind}"]`).count();
  expect([await wires('branch'), await wires('join')]).toEqual([2, 2]);
});
