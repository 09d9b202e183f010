import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { Editing } from '../../src/console/editor/draft/editing.ts';
import { addStep, insertAfter, moveItem } from '../../src/console/editor/draft/edits.ts';
import { preferMine, preferTheirs, tryMerge } from '../../src/console/editor/draft/merge.ts';
import { appendAt, setAt, valueAt } from '../../src/console/json/pointers.ts';
import { parseTyped } from '../../src/console/json/typed.ts';
import { matchItems } from '../../src/console/parts/identity.ts';
import { offers, returns, step } from '../support/build.ts';

const ACTIONS = '/steps/0/eval/0/actions';
const BODY = `${ACTIONS}/0/body`;

class Tab extends Editing {
  constructor(...steps) {
    super({ name: 'Test', steps }, {});
  }

  /** Another editor's change, as it comes from the server: none of its objects is one that this tab has. */
  receive(change) {
    this.put({ draft: structuredClone(change(this.state.draft)) });
  }

  keys(path, ...texts) {
    for (const text of texts) {
      try {
        this.type(path, { label: 'Body', text, value: text === '' ? undefined : parseTyped(text) });
      } catch (error) {
        this.type(path, { label: 'Body', text, fault: { message: error.message, line: 1, column: 1 } });
      }
    }
  }

  at(path) {
    return valueAt(this.state.draft, path);
  }
}

const request = (name) => ({ type: 'https', verb: 'GET', url: `https://example.com/${name}` });

describe('unfinished text', () => {
  test('leaves the value from before the edit, and finished text is one step of the history', () => {
    const tab = new Tab(step('a', returns({ ok: true })));
    const before = tab.state.draft;
    tab.keys(BODY, '', '{}', '{"outcome": approved}');
    expect(tab.state.draft).toBe(before);
    expect(tab.state.past).toEqual([]);
    tab.keys(BODY, '{"outcome": "a"}', '{"outcome": "approved"}');
    expect([tab.at(BODY), tab.state.unfinished]).toEqual([{ outcome: 'approved' }, []]);
    tab.undo();
    expect(tab.state.draft).toBe(before);
  });

  test('whatever is typed, the draft has all of the text or the value from before', () => {
    const texts = fc.array(fc.oneof(fc.json({ maxDepth: 1 }), fc.constantFrom('', '{', 'word', '[1,')), {
      minLength: 1,
    });
    const property = fc.property(texts, fc.nat(8), (typed, interruption) => {
      const tab = new Tab(step('a', returns('before')));
      for (const [at, text] of typed.entries()) {
        if (at === interruption) tab.receive((draft) => ({ ...draft, name: 'Renamed' }));
        tab.keys(BODY, text);
      }
      const last = typed.at(-1);
      const isUnfinished = ['{', 'word', '[1,'].includes(last);
      expect(tab.at(BODY)).toEqual(isUnfinished ? 'before' : last === '' ? undefined : parseTyped(last));
      expect(tab.state.unfinished.map(({ text }) => text)).toEqual(isUnfinished ? [last] : []);
      expect(tab.at('/name')).toBe(interruption < typed.length ? 'Renamed' : 'Test');
    });
    fc.assert(property, { seed: 18, numRuns: 200 });
  });

  test('an edit that has ended is not taken back by the next', () => {
    const tab = new Tab(step('a', returns(1)));
    tab.keys(BODY, '2');
    tab.endTyping();
    tab.keys(BODY, '3', '3x');
    expect(tab.at(BODY)).toBe(2);
  });

  test("an id that a step's JSON has on the way takes no other step's keys", () => {
    const tab = new Tab(step('a', offers('b', 'p')), { id: 'b' });
    tab.keys('/steps/1', '{id: "p"}', '{id: "pay"}');
    expect(tab.at(`${ACTIONS}/0/nextStep`).map(({ id }) => id)).toEqual(['pay', 'p']);
  });

  test.each([
    [preferMine, { by: 'me' }],
    [preferTheirs, { ok: true, by: 'them' }],
  ])('is held when its value was changed meanwhile, until one is chosen', (choose, body) => {
    const tab = new Tab(step('a', returns({ ok: true })));
    tab.keys(BODY, '{}', '{by');
    tab.receive((draft) => setAt(draft, `${BODY}/by`, 'them'));
    tab.keys(BODY, '{by: ""}', '{by: "me"}');
    expect(tab.at(BODY)).toEqual({ ok: true, by: 'them' });
    tab.resolveTexts(choose);
    expect([tab.at(BODY), tab.state.unfinished]).toEqual([body, []]);
  });

  test("a part's JSON takes in a change to another property, and is held by one to the same", () => {
    const path = `${ACTIONS}/0`;
    const tab = new Tab(step('a', returns(1)));
    tab.keys(path, '{');
    tab.receive((draft) => setAt(draft, `${path}/status`, 201));
    tab.keys(path, '{type: "return", body: 2}');
    expect(tab.at(path)).toEqual({ type: 'return', body: 2, status: 201 });
    tab.keys(path, '{');
    tab.receive((draft) => setAt(draft, BODY, 3));
    tab.keys(path, '{type: "return", body: 4, status: 201}');
    expect([tab.at(BODY), tab.state.unfinished.length]).toEqual([3, 1]);
  });

  test('outlasts its part, and goes back with it', () => {
    const tab = new Tab(step('a', returns(1), returns(2)));
    tab.keys(BODY, '{half');
    tab.edit((draft) => setAt(draft, `${ACTIONS}/0`, undefined));
    expect(tab.state).toMatchObject({ unfinished: [], stranded: [{ text: '{half' }] });
    tab.undo();
    expect(tab.state).toMatchObject({ unfinished: [{ text: '{half', path: BODY }], stranded: [] });
  });
});

describe('which item is which', () => {
  const [a, b, c] = ['orders', 'refunds', 'stock'].map(request);
  const edited = (one) => ({ ...one, url: `${one.url}/2` });

  test.each([
    ['an edit beside a removal', [a, b], [edited(b)], [undefined, 0]],
    ['an edit beside an addition', [a, b], [c, edited(a), b], [1, 2]],
    ['a removal and an addition elsewhere', [a, b], [b, c], [undefined, 0]],
    ['a removal, an edit and an addition', [a, b], [edited(b), c], [undefined, 0]],
    ['another type in its place', [a], [returns(1)], [undefined]],
    ['an edit of one of two equal items', [a, a], [edited(a), a], [0, 1]],
    ['an item that is as much like one as another', [a, b], [c], [undefined, undefined]],
    ['a named item that is moved and edited', [{ ...a, name: 'A' }, b], [b, { ...c, name: 'A' }], [1, 0]],
  ])('%s', (_name, before, after, matches) => {
    expect(matchItems(before, structuredClone(after), ACTIONS)).toEqual(matches);
  });

  const operations = fc.array(
    fc.record({
      kind: fc.constantFrom('move', 'remove', 'copy', 'edit', 'undo', 'redo'),
      at: fc.nat(9),
      byOther: fc.boolean(),
    }),
    { maxLength: 12 },
  );

  /** A copy is `fresh` if that is given, and otherwise equal to its original. */
  function changeFor({ kind, at }, length, fresh) {
    const path = `${ACTIONS}/${at % length}`;
    return {
      move: (draft) => moveItem(draft, path, at % length === 0 ? 1 : -1),
      remove: (draft) => setAt(draft, path, undefined),
      copy: (draft) => insertAfter(draft, path, fresh ?? valueAt(draft, path)),
      edit: (draft) => setAt(draft, `${path}/timeout`, (valueAt(draft, `${path}/timeout`) ?? 0) + 1),
    }[kind];
  }

  test('text stays with its action through any edits by either editor, or is stranded when that is gone', () => {
    const property = fc.property(operations, (all) => {
      const tab = new Tab(step('a', a, b, c));
      tab.keys(`${ACTIONS}/1/body`, '{half');
      for (const [count, operation] of all.entries()) {
        const change = changeFor(operation, tab.at(ACTIONS).length, request(`new${count}`));
        if (!change) tab[operation.kind]();
        else if (tab.at(ACTIONS).length === 0) continue;
        else if (operation.byOther) tab.receive(change);
        else tab.edit(change);
        const at = tab.at(ACTIONS).findIndex(({ url }) => url === b.url);
        const paths = tab.state.unfinished.map(({ path }) => path);
        expect(paths).toEqual(at < 0 ? [] : [`${ACTIONS}/${at}/body`]);
        expect(paths.length + tab.state.stranded.length).toBe(1);
      }
    });
    fc.assert(property, { seed: 18, numRuns: 500 });
  });

  test("one's own moves, copies and removals keep even equal actions apart", () => {
    const property = fc.property(operations, (all) => {
      const tab = new Tab(step('a', { ...a }, { ...a }, { ...a }));
      const keys = () => tab.at(ACTIONS).map((_, at) => tab.keyOf(`${ACTIONS}/${at}`));
      for (const operation of all.filter(({ kind }) => ['move', 'remove', 'copy'].includes(kind))) {
        const [before, items] = [keys(), tab.at(ACTIONS)];
        if (items.length === 0) return;
        tab.rearrange(changeFor(operation, items.length));
        expect(keys().map((key) => before.indexOf(key))).toEqual(tab.at(ACTIONS).map((one) => items.indexOf(one)));
      }
    });
    fc.assert(property, { seed: 18, numRuns: 200 });
  });

  test('a merge with no clash has all that either side added or edited, and nothing that either removed', () => {
    const base = { steps: [step('a', a, b, c)] };
    const side = (operation, name) => changeFor(operation, 3, request(name))?.(base) ?? base;
    const property = fc.property(operations, ([one = {}, other = {}]) => {
      const sides = [side(one, 'mine'), structuredClone(side(other, 'theirs'))];
      const { merged, clashes } = tryMerge(base, ...sides);
      if (clashes.length > 0) return;
      const [result, ...lists] = [merged, ...sides].map((draft) => valueAt(draft, ACTIONS));
      const isRemoved = (url) =>
        [a, b, c].some((item) => item.url === url) && lists.some((list) => !list.some((item) => item.url === url));
      const urls = [...new Set(lists.flat().map(({ url }) => url))].filter((url) => !isRemoved(url));
      expect(result.map(({ url }) => url).sort()).toEqual(urls.sort());
      for (const item of lists.flat().filter(({ timeout }) => timeout)) expect(result).toContainEqual(item);
    });
    fc.assert(property, { seed: 18, numRuns: 500 });
  });

  test("no undo or redo loses another editor's work", () => {
    const property = fc.property(operations, (all) => {
      const tab = new Tab();
      tab.edit((draft) => ({ ...draft, steps: [step('a', a)] }));
      const theirs = new Map();
      for (const [count, operation] of [...all, ...all.map(() => ({ kind: 'undo' })), { kind: 'undo' }].entries()) {
        const items = tab.at(ACTIONS) ?? [];
        const change = changeFor(operation, items.length, request(`new${count}`));
        if (!change) {
          tab[operation.kind]();
          for (const item of theirs.values()) expect(tab.at(ACTIONS)).toContainEqual(expect.objectContaining(item));
        } else if (items.length > 0 && operation.byOther) {
          const { url } = items[operation.at % items.length];
          const item = operation.kind === 'copy' ? request(`new${count}`) : { url, body: count };
          tab.receive(
            operation.kind === 'copy'
              ? change
              : (draft) => setAt(draft, `${ACTIONS}/${operation.at % items.length}/body`, count),
          );
          theirs.set(item.url, item);
        } else if (items.length > 0 && operation.kind !== 'remove') tab.edit(change);
      }
    });
    fc.assert(property, { seed: 18, numRuns: 500 });
  });
});

describe('undo with two editors', () => {
  test('leaves a step that the other has added to, and can still reach earlier edits', () => {
    const tab = new Tab();
    tab.edit((draft) => ({ ...draft, name: 'Renamed' }));
    tab.edit((draft) => addStep(draft, 'a', 'A'));
    tab.receive((draft) => appendAt(draft, ACTIONS, returns(1)));
    const { draft } = tab.state;
    tab.undo();
    expect(tab.state).toMatchObject({ draft, refused: 'undo', future: [] });
    tab.undo();
    expect(tab.state).toMatchObject({ draft: { ...draft, name: 'Test' }, refused: null });
  });

  test('leaves a step that the other has made a key to', () => {
    const tab = new Tab(step('a'));
    tab.edit((draft) => addStep(draft, 'b', 'B'));
    tab.receive((draft) => appendAt(draft, ACTIONS, offers('b')));
    tab.undo();
    expect([tab.at('/steps/1/id'), tab.state.refused]).toEqual(['b', 'undo']);
  });

  test('redo does not overwrite what the other has set since the undo', () => {
    const tab = new Tab(step('a', returns(1)));
    tab.keys(BODY, '2');
    tab.undo();
    tab.receive((draft) => setAt(draft, BODY, 3));
    tab.redo();
    expect([tab.at(BODY), tab.state.refused]).toEqual([3, 'redo']);
  });
});

test('an edit that comes late goes to its part wherever that is, or nowhere if it is gone', () => {
  const tab = new Tab(step('a', request('mine'), request('other')));
  const key = tab.keyOf(`${ACTIONS}/0/auth`);
  const choose = (name) => tab.editAt(key, (draft, path) => setAt(draft, path, name));
  tab.receive((draft) => moveItem(draft, `${ACTIONS}/0`, 1));
  expect(choose('shop')).toBe(true);
  expect(tab.at(ACTIONS)).toEqual([request('other'), { ...request('mine'), auth: 'shop' }]);
  tab.receive((draft) => setAt(draft, `${ACTIONS}/1`, undefined));
  expect(choose('bank')).toBe(false);
  expect(tab.at(ACTIONS)).toEqual([request('other')]);
});

test.each([
  ['action', `${ACTIONS}/0`],
  ['condition', '/steps/0/eval/0'],
])('the text of a removed %s does not pass to its duplicate, and returns by Undo', (_noun, part) => {
  const tab = new Tab(step('a', returns(1)));
  tab.keys(BODY, '{half');
  tab.edit((draft) => insertAfter(draft, part, valueAt(draft, part)));
  tab.edit((draft) => setAt(draft, part, undefined));
  tab.receive((draft) => ({ ...draft, name: 'Renamed' }));
  expect([tab.state.unfinished.length, tab.state.stranded.length]).toEqual([0, 1]);
  tab.undo();
  expect(tab.state.unfinished).toMatchObject([{ path: BODY, text: '{half' }]);
});
