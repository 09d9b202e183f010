// What fetches, streams and the actions that send something have in common.

import { entriesOf, keysOf, listOf, objectsIn } from '../definition/reads/parts.ts';
import { isDynamic } from '../definition/schema/common.ts';
import type { Definition, RequestDefinition, RetryRule } from '../definition/schema.ts';
import { isBlank } from '../definition/tidy.ts';
import { encodingNamed } from '../encodings.ts';
import { caught } from '../failure.ts';
import { readItemPath } from '../functions/item-path.ts';
import { isObject, type Json, walk } from '../json/json.ts';
import { pointer } from '../json/pointer.ts';
import { checkFileName, requireFileId } from '../messages/files.ts';
import { compileHeaders } from '../messages/request.ts';
import { compileUrl, isIpAddress } from '../messages/url.ts';
import { quoted } from '../names.ts';
import { callScope } from '../template/scope.ts';
import type { Scope } from '../template/template.ts';
import { checkAuth } from './connections.ts';
import type { Report } from './problems.ts';
import { type CheckedWorkflow, isConstant, isText } from './workflow.ts';

/** For templates that hold no placeholder. */
const NO_DATA: Scope = { resolve: () => undefined, missing: () => {}, now: () => 0, random: () => 0, timezone: 'UTC' };

/** The local examples call these, and nobody expects a deployment to reach them. */
const LOOPBACK = /^(?:127\.|\[::1\]$)/;

/** The host as far as the definition tells it: `store` is read, and a word stands in for every other value. */
function hostOf(url: string, definition: Definition): string {
  const constants = callScope({ ...NO_DATA, definition, credentials: [], payload: undefined, request: {} });
  const resolve: Scope['resolve'] = (store, path) => (store === 'store' ? constants.resolve(store, path) : 'unknown');
  try {
    return compileUrl(url)({ ...NO_DATA, resolve })().hostname;
  } catch (error) {
    // Whatever is wrong with it is reported by another check.
    caught(error);
    return '';
  }
}

export function checkUrl(url: string | undefined, path: string, { report, definition }: CheckedWorkflow): void {
  if (isConstant(url)) report.attempt(path, compileUrl(url)(NO_DATA));
  const host = isText(url) ? hostOf(url, definition) : '';
  if (isIpAddress(host) && !LOOPBACK.test(host)) {
    const message = `Cloudflare sends no request to a bare IP address such as ${host}, so this fails once deployed. Use a host name that points to it.`;
    report.warn('ip_address', path, message);
  }
}

export function checkHeaders(headers: RequestDefinition['headers'], path: string, report: Report): void {
  for (const [name, value] of entriesOf<Json>(typeof headers === 'string' ? {} : headers)) {
    report.attempt(pointer(path, name), () => compileHeaders({ [name]: isConstant(value) ? value : '' })(NO_DATA));
  }
}

export function checkRetry(rules: RetryRule[] | undefined, base: string, report: Report, hasFailWhen = false): void {
  for (const { value: rule, path } of objectsIn(rules, `${base}/retry`)) {
    const { on } = rule;
    for (const [index, outcome] of (Array.isArray(on) ? on : [on]).entries()) {
      if (typeof outcome !== 'string' || /^(?:[1-5](?:\d\d|xx)|network)$/.test(outcome) || isDynamic(outcome)) continue;
      const at = Array.isArray(on) ? `${path}/on/${index}` : `${path}/on`;
      const outcomes = 'Use a status such as 429, a class such as "5xx", "network" or "failWhen".';
      if (outcome !== 'failWhen')
        report.error('invalid_retry', at, `${quoted(outcome)} is not an outcome. ${outcomes}`);
      else if (!hasFailWhen) {
        const remedy = 'Give the fetch or https action one, or take this out of the rule.';
        report.error('invalid_retry', at, `There is no "failWhen" here for the rule to match. ${remedy}`);
      }
    }
  }
}

export function checkKeyNames(maker: object, base: string, report: Report): void {
  const taken = new Set<string>();
  for (const { value: key, path } of keysOf(maker, base)) {
    if (isText(key.name) && taken.has(key.name)) {
      const message = `Two keys here are called ${quoted(key.name)}, so one could never be handed out. Rename one.`;
      report.error('duplicate_key', `${path}/name`, message);
    }
    taken.add(key.name);
  }
}

export function checkFileId(file: Json | undefined, path: string, report: Report): void {
  if (isConstant(file)) report.attempt(path, () => requireFileId(file, 'file'));
}

function checkFiles(
  { verb = 'GET', body, file, files }: Partial<RequestDefinition>,
  path: string,
  report: Report,
): void {
  if (file === undefined && files === undefined) return;
  const at = `${path}/${file === undefined ? 'files' : 'file'}`;
  if (/^(?:get|head)$/i.test(verb)) {
    report.error('invalid_value', at, `A ${verb.toUpperCase()} request can't send a file. Set "verb" to POST or PUT.`);
  }
  if (file !== undefined && (files !== undefined || (body ?? null) !== null)) {
    const remedy = 'To send fields or more files with it, put it under "files".';
    report.error(
      'invalid_value',
      at,
      `"file" is the whole body, so it can't have "body" or "files" beside it. ${remedy}`,
    );
  } else if (isConstant(body) || Array.isArray(body)) {
    report.error('invalid_value', `${path}/body`, 'Beside "files", "body" must be an object of the other fields.');
  }
  checkFileId(file, at, report);
  for (const [name, id] of entriesOf<Json>(typeof files === 'string' ? {} : files)) {
    checkFileId(id, pointer(`${path}/files`, name), report);
  }
}

function checkEmbed({ body, file, files, embed }: Partial<RequestDefinition>, path: string, report: Report): void {
  if (!isObject(embed)) return;
  if ((file ?? files) !== undefined || isConstant(body) || (body ?? null) === null) {
    const message = '"embed" needs a "body" that is an object or a list, and can\'t have "file" or "files" beside it.';
    report.error('invalid_value', `${path}/embed`, message);
    return;
  }
  for (const place of Object.keys(embed)) {
    const { keys } = readItemPath(place);
    // What a placeholder gives is not known yet.
    const isOpen = keys.some((_, at) => typeof walk(body, keys.slice(0, at)) === 'string');
    if (isOpen || walk(body, keys) !== undefined) continue;
    const message = `The "body" has nothing at ${quoted(place)}. Put the file's id there, or correct the path.`;
    report.error('invalid_value', pointer(`${path}/embed`, place), message);
  }
}

function checkBodyIsSent({ verb, body, file, files }: Partial<RequestDefinition>, path: string, report: Report): void {
  // With a file, `checkFiles` has said so already.
  if (body === undefined || isBlank(body) || (file ?? files) !== undefined) return;
  const remedy = 'Use a "verb" such as "POST", or move the values to "params".';
  if (verb === undefined) {
    report.error('missing_property', path, `With no "verb" this is a GET, which would not send its "body". ${remedy}`);
  } else if (isText(verb) && /^(?:GET|HEAD)$/i.test(verb)) {
    report.warn('no_effect', `${path}/body`, `A ${verb.toUpperCase()} sends no "body". ${remedy}`);
  }
}

/** What can be said of a request without knowing its workflow. */
export function checkMessage(request: Partial<RequestDefinition>, path: string, report: Report): void {
  const { verb, headers, saveAs } = request;
  if (isConstant(verb) && !/^[\w-]+$/.test(verb)) {
    report.error(
      'invalid_value',
      `${path}/verb`,
      `${quoted(verb)} is not an HTTP method. Use one such as "GET" or "POST".`,
    );
  }
  checkFiles(request, path, report);
  checkEmbed(request, path, report);
  checkBodyIsSent(request, path, report);
  if (isConstant(saveAs)) report.attempt(`${path}/saveAs`, () => checkFileName(saveAs, '"saveAs"'));
  checkHeaders(headers, `${path}/headers`, report);
}

export function checkRequest(request: RequestDefinition, path: string, workflow: CheckedWorkflow): void {
  const { report } = workflow;
  const { url, retry } = request;
  checkUrl(url, `${path}/url`, workflow);
  checkMessage(request, path, report);
  checkAuth(request, path, workflow);
  checkRetry(retry, path, report, listOf(request.failWhen).length > 0);
  checkKeyNames(request, path, report);
}

export function checkEncoding(label: string, path: string, report: Report): void {
  if (encodingNamed(label)) return;
  const remedy = 'Use one such as "utf-8", "windows-1252" or "utf-16le".';
  report.error('invalid_value', path, `${quoted(label)} is not an encoding. ${remedy}`);
}
