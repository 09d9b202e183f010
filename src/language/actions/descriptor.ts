// All that the language knows of one type of action. How it runs is in the engine's file of the same name.
import { z } from 'zod';
import type { Placed } from '../definition/reads/parts.ts';
import { annotations, onUndefined, permitUndefinedExecution } from '../definition/schema/common.ts';
import type { EdgeKind } from '../definition/schema/roles.ts';
import type { Condition, Step } from '../definition/schema.ts';
import { type Json, type JsonObject, toText } from '../json/json.ts';
import type { CheckedWorkflow } from '../validate/workflow.ts';

/** How the console presents an action, or another part of a step. The rest of its form comes from its schema. */
export interface Presentation<Part = JsonObject> {
  title: string;
  hint: string;
  /** What a new one starts as. */
  template: JsonObject;
  /** The properties that its form shows even when they are not set. */
  main: (keyof Part & string)[];
  summary(part: Part): string;
}

/** Something that an action leaves for placeholders to read. */
export interface Write {
  /** A store, then the path in it. Null stands for a name that is known only at run time. */
  location: (string | null)[];
  /** What it is, in a few words, for completion. */
  about: string;
  /** The properties that it is known to have. */
  parts?: string[];
  /** Whether it is the id of a file that the instance writes. */
  isFile?: boolean;
  /** The template that it is made from, if there is one. */
  value?: Json;
}

/** The workflow being validated, with the step that holds an action and the action's JSON Pointer. */
export interface CheckedAction extends CheckedWorkflow {
  step: Step;
  path: string;
}

/** Its functions also meet drafts, where any property may be missing or of the wrong type. */
export interface Descriptor<Schema extends z.ZodObject, Action = z.infer<Schema>> extends Presentation<Action> {
  /** Its marks say which strings are not plain templates: see `FieldRole`. */
  schema: Schema;
  /**
   * When it runs in a step with rows, unless its `stream` says otherwise: for each `row`, or in the `last` pass.
   * `rowOnly` ignores `stream`. `either` is `last`, with a warning if the action reads the row and `stream` is not set.
   */
  pass: 'row' | 'rowOnly' | 'either' | 'last';
  /** Set if it hands the instance to another workflow, whose steps may read anything that the call came with. */
  leavesWorkflow?: true;
  /** Set if it leaves the step, or begins it again, from one row. No later row may have begun by then. */
  leavesRows?: true;
  writes?(action: Action): Write[];
  /** Its lists of comparisons called `where`, each with the path from the action to what holds it. */
  filters?(action: Action): Placed<Condition>[];
  /** For an action that runs the steps of its `nextStep` itself, rather than handing out keys to them. */
  runsSteps?(action: Action): { edge: EdgeKind; payload: Json | undefined };
  /** The rules that its schema can't hold. */
  check?(action: Action, site: CheckedAction): void;
  /** Whether an exported action of an unknown type, all of whose properties this type takes, is of this type. */
  recognises?(exported: JsonObject): boolean;
  /** Tidies what is particular to this type in an export. */
  normalise?(exported: JsonObject): JsonObject;
}

const basics = {
  stream: z
    .boolean()
    .optional()
    .describe('In a step with `stream` or `forEach`: true runs this for each row, false once after the last.'),
  onUndefined,
  permitUndefinedExecution,
  ...annotations,
};

/** An action's own properties, between its `type` and those that all actions take. */
export function schemaOf<Type extends string, Shape extends z.ZodRawShape>(
  type: Type,
  shape: Shape,
): z.ZodObject<{ type: z.ZodLiteral<Type> } & Shape & typeof basics, z.core.$strict> {
  return z.strictObject({ type: z.literal(type), ...shape, ...basics });
}

/** Any value of a draft, as text for a summary. */
export function shown(value: unknown): string {
  return toText((value ?? '') as Json);
}

/** `writes` for an action whose result is `{{memory.<name>}}`, and goes by its type when it has no name. */
export function namedResult({ type, name }: { type: string; name?: string }): Write[] {
  return [{ location: ['memory', shown(name) || type], about: `result of ${type}` }];
}
