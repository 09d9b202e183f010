import { initialStepId, stepPlaceholders } from '../../language/definition/reads.ts';
import type { Step } from '../../language/definition/schema.ts';
import type { Json, JsonObject } from '../../language/json/json.ts';
import { pointer } from '../../language/json/pointer.ts';
import { listAt, objectAt, textAt } from '../json/pointers.ts';
import { asDefinition, stepsById } from '../parts/steps.ts';

const BY_TYPE = new Map<string, Json>(Object.entries({ number: 1, integer: 1, boolean: false, array: [], object: {} }));

/** The schema's first example. Without one, a payload to fill in: what the schema requires, and what the first step can't do without. */
export function samplePayload(draft: JsonObject): Json {
  const [example] = listAt(draft, '/payloadSchema/examples');
  if (example !== undefined) return example;
  const definition = asDefinition(draft);
  const first = stepsById(draft).get(initialStepId(definition) ?? '');
  const read = (first ? stepPlaceholders(definition, first as Step) : []).flatMap(
    ({ store, path: [name], optional }) => (store === 'payload' && name && !optional ? [name] : []),
  );
  const required = listAt(draft, '/payloadSchema/required').map((name) => textAt(name));
  return Object.fromEntries(
    [...required, ...read].map((name) => {
      const schema = objectAt(draft, pointer('/payloadSchema/properties', name));
      return [name, listAt(schema.examples ?? schema.enum)[0] ?? BY_TYPE.get(textAt(schema.type)) ?? ''];
    }),
  );
}
