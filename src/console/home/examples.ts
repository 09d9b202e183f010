// Makes a workflow from an example, along with all that its first test needs.
import files, { type ExampleFile } from 'bundled:examples';
import { withSampleFiles } from '../../api/sample-files.ts';
import type { FileItem, Workflow } from '../../api/shapes.ts';
import { type JsonObject, parseJson } from '../../language/json/json.ts';
import { ApiFailure, call, hasCode, url } from '../api/client.ts';
import { objectAt, textAt } from '../json/pointers.ts';
import { hasMocks, namesMock } from '../mocks/use-mocks.ts';
import { toast } from '../ui/toast.tsx';

export interface Example {
  title: string;
  text: string;
  callsMocks: boolean;
  /** Gives the new workflow's id. */
  create(name: string): Promise<string>;
}

function definitionOf({ text, sampleFiles }: ExampleFile): Promise<JsonObject> {
  return withSampleFiles(objectAt(parseJson(text)), async (path, name) => {
    const body = new Blob([Uint8Array.from(atob(sampleFiles[path] ?? ''), (character) => character.charCodeAt(0))]);
    return (await call<FileItem>('POST', '/files', { query: { name }, body })).id;
  });
}

/** Their values are in every copy of Stepwell, so they belong only on a server that has the mocks. */
async function addCredentialSets({ credentialSets }: ExampleFile): Promise<void> {
  for (const body of [parseJson(credentialSets)].flat()) {
    await call('POST', '/credentials', { body }).catch((error: unknown) => {
      if (!(error instanceof ApiFailure && error.status === 409)) throw error;
    });
  }
}

/** A workflow that the example needs beside it, and names by id. */
async function addCompanion(file: ExampleFile): Promise<void> {
  try {
    const { name } = await call<Workflow>('POST', '/workflows', { body: await definitionOf(file) });
    toast(`The example also needs "${name}", which is now a draft for you to publish.`);
  } catch (error) {
    if (!hasCode(error, 'id_taken')) throw error;
  }
}

/** An address leads to one workflow only, and the example itself may have this one. */
async function giveOwnInbox({ id, draft, problems }: Workflow): Promise<void> {
  if (!problems.some(({ code }) => code === 'inbox_taken')) return;
  const definition = draft as JsonObject;
  const address = textAt(definition, '/inbox/address').replace('@', `-${id}@`);
  await call('PUT', url`/workflows/${id}`, { body: { ...definition, inbox: { address } } });
}

async function createFrom(main: ExampleFile, name: string): Promise<string> {
  if (await hasMocks()) await addCredentialSets(main);
  for (const file of files) if (file.folder === main.folder && !file.main) await addCompanion(file);
  const { id: _id, $schema: _schema, ...definition } = await definitionOf(main);
  const workflow = await call<Workflow>('POST', '/workflows', { body: { ...definition, name } });
  await giveOwnInbox(workflow);
  return workflow.id;
}

export const EXAMPLES = files
  .filter(({ main }) => main)
  .map((file): Example => {
    const { name, description } = objectAt(parseJson(file.text));
    return {
      title: textAt(name),
      text: textAt(description),
      callsMocks: namesMock([file.text, file.credentialSets]),
      create: (chosen) => createFrom(file, chosen),
    };
  });
