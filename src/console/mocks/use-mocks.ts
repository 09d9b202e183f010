import files from 'bundled:examples';
import { useQuery } from '@tanstack/react-query';
import { MOCK_DOMAIN, MOCKS_PATH } from '../../api/mocks.ts';
import { asList, asObject, type JsonObject, parseJson, stringifyJson } from '../../language/json/json.ts';
import { call, hasCode } from '../api/client.ts';
import { queries, useAllCredentials, useIsAdmin } from '../api/queries.ts';

const HAS_MOCKS = {
  queryKey: ['has mocks'],
  staleTime: 'static',
  queryFn: () =>
    call('GET', MOCKS_PATH).then(
      () => true,
      (error: unknown) => (hasCode(error, 'not_found') ? false : Promise.reject(error)),
    ),
} as const;

/** Only `stepwell dev` runs mock services. */
export function hasMocks(): Promise<boolean> {
  return queries.fetchQuery(HAS_MOCKS);
}

/** Undefined until it is known, and for a key that may not see them. */
export function useHasMocks(): boolean | undefined {
  return useQuery({ ...HAS_MOCKS, enabled: useIsAdmin() }).data;
}

export function namesMock(value: unknown): boolean {
  return stringifyJson(value).includes(MOCK_DOMAIN);
}

const EXAMPLE_SETS = files.flatMap(({ credentialSets }) => [parseJson(credentialSets)].flat().map(asObject));

/** A mail server's host is only in its credential set. Where that set is missing, the example's own set tells. */
export function useCallsMocks(definition: JsonObject): boolean {
  const stored = useAllCredentials();
  const sets = asList(definition.credentials).map(
    (listed) => stored && [...stored, ...EXAMPLE_SETS].find(({ id, name }) => listed === name || listed === id),
  );
  return namesMock([definition, sets]);
}
