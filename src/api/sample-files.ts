// An example's sample payload is the first of its `payloadSchema.examples`. In it, `{"$file": "contacts.csv"}` stands for
// the id of a file in the example's folder. The command and the console both upload that file when they add the example.
import { asObject, isObject, type Json, type JsonObject } from '../language/json/json.ts';

/** Uploads the file at this path, which starts from the example's folder, and gives its id. */
type Upload = (path: string, name: string) => Promise<string>;

async function filledIn(value: Json, upload: Upload): Promise<Json> {
  if (Array.isArray(value)) return Promise.all(value.map((item) => filledIn(item, upload)));
  if (!isObject(value)) return value;
  if (typeof value.$file === 'string') return upload(value.$file, value.$file.replace(/.*\//, ''));
  const entries = Object.entries(value).map(async ([name, inner]) => [name, await filledIn(inner, upload)]);
  return Object.fromEntries(await Promise.all(entries));
}

export async function withSampleFiles(definition: JsonObject, upload: Upload): Promise<JsonObject> {
  const schema = asObject(definition.payloadSchema);
  if (!schema.examples) return definition;
  return { ...definition, payloadSchema: { ...schema, examples: await filledIn(schema.examples, upload) } };
}
