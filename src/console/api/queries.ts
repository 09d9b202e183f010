import {
  keepPreviousData,
  MutationCache,
  QueryCache,
  QueryClient,
  type UseInfiniteQueryResult,
  type UseQueryResult,
  useInfiniteQuery,
  useQuery,
} from '@tanstack/react-query';
import type { AppItem, CredentialSet, Deployment, Me, Page, WorkflowItem } from '../../api/shapes.ts';
import { BASE_PATH } from '../../language/base-path.ts';
import { byName } from '../ui/search.ts';
import { toastError } from '../ui/toast.tsx';
import { ApiFailure, call, hasCode, listAll, type Query } from './client.ts';

const KEY_CHECK_MS = 5000;

export const queries: QueryClient = new QueryClient({
  defaultOptions: {
    queries: {
      // Copying would drop a `__proto__` key from users' data.
      structuralSharing: false,
      // A server on this machine answers when the browser thinks that it is offline.
      networkMode: 'always',
      retry: (failures, error) =>
        failures < 1 && error instanceof ApiFailure && (error.status === 0 || error.status >= 500),
    },
    mutations: { networkMode: 'always' },
  },
  queryCache: new QueryCache({
    // These lists fill the choices of many a form, where one that failed would look like one that is empty.
    onError(error, { meta, state }) {
      if (meta?.listOf && state.data === undefined && !hasCode(error, 'unauthorized'))
        toastError(new Error(`The ${meta.listOf} could not be loaded. ${error.message}`));
    },
  }),
  // A change that failed may have been made all the same, or have failed because what is on show is old.
  mutationCache: new MutationCache({ onSettled: () => void queries.invalidateQueries() }),
});

export function useGet<Answer>(path: string, query?: Query, refetchInterval?: number): UseQueryResult<Answer> {
  return useQuery({ queryKey: [path, query], queryFn: () => call<Answer>('GET', path, { query }), refetchInterval });
}

/** The pages of a list that have been asked for, as one. */
export function useList<Item>(path: string, query?: Query, refetchInterval?: number): UseInfiniteQueryResult<Item[]> {
  return useInfiniteQuery({
    queryKey: ['pages', path, query],
    queryFn: ({ pageParam }) => call<Page<Item>>('GET', path, { query: { ...query, cursor: pageParam } }),
    initialPageParam: '',
    getNextPageParam: (page) => page.cursor,
    select: ({ pages }) => pages.flatMap((page) => page.items),
    placeholderData: keepPreviousData,
    refetchInterval,
  });
}

async function readWorkflows(): Promise<WorkflowItem[]> {
  return byName(await listAll<WorkflowItem>('/workflows'));
}

const ALL_WORKFLOWS = { queryKey: ['all workflows'], queryFn: readWorkflows, meta: { listOf: 'workflows' } };

export function useWorkflows(): UseQueryResult<WorkflowItem[]> {
  return useQuery(ALL_WORKFLOWS);
}

export function useAllWorkflows(): WorkflowItem[] | undefined {
  return useWorkflows().data;
}

/**
 * Gives each workflow's name, its id until that is known, or null if it has been deleted. The list may be long, so it is
 * read again only when it lacks one of the ids, which tells a workflow that is new from one that was deleted.
 */
export function useWorkflowNames(ids: string[]): (id: string) => string | null {
  const known = useQuery({ ...ALL_WORKFLOWS, enabled: ids.length > 0 }).data;
  const nameIn = (all: WorkflowItem[] | undefined, id: string): string | undefined =>
    all?.find((one) => one.id === id)?.name;
  const missing = known ? [...new Set(ids)].filter((id) => nameIn(known, id) === undefined).sort() : [];
  const { data: fresh, isPlaceholderData } = useQuery({
    queryKey: ['workflow names', ...missing],
    queryFn: readWorkflows,
    enabled: missing.length > 0,
    placeholderData: keepPreviousData,
  });
  return (id) => nameIn(known, id) ?? nameIn(fresh, id) ?? (fresh && !isPlaceholderData ? null : id);
}

export function useAllCredentials(): CredentialSet[] | undefined {
  const queryFn = (): Promise<CredentialSet[]> => listAll('/credentials');
  return useQuery({ queryKey: ['all credentials'], queryFn, meta: { listOf: 'credential sets' } }).data;
}

export function useApps(): UseQueryResult<AppItem[]> {
  // Every input of an action's form reads them, and each would otherwise fetch them again as it appears.
  return useQuery({
    queryKey: ['all apps'],
    queryFn: async () => byName(await listAll<AppItem>('/apps')),
    staleTime: 2000,
    meta: { listOf: 'apps' },
  });
}

const ME = { queryKey: ['me'], queryFn: () => call<Me>('GET', '/me'), staleTime: Number.POSITIVE_INFINITY };

export function useMe(): UseQueryResult<Me> {
  return useQuery(ME);
}

/** Asks again and again whose the key is, so that a revoked one is signed out on a page that makes no other call. */
export function useKeyWatch(): void {
  useQuery({ ...ME, refetchInterval: KEY_CHECK_MS, refetchOnWindowFocus: 'always', notifyOnChangeProps: [] });
}

/** Where others reach the API, which need not be where this page came from. Undefined until it is known. */
export function usePublicApi(): string | undefined {
  const queryFn = (): Promise<Deployment> => call('GET', '/deployment');
  const { data } = useQuery({ queryKey: ['deployment'], queryFn, staleTime: 'static' });
  return data && data.url + BASE_PATH;
}

export function useIsAdmin(): boolean {
  return useMe().data?.role === 'admin';
}

/** Whether the key may retry, cancel, pause and resume. */
export function useMayOperate(): boolean {
  return ['admin', 'operator'].includes(useMe().data?.role ?? '');
}
