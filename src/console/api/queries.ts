import {
  keepPreviousData,
  MutationCache,
  QueryCache,
  QueryClient,
  type UseInfiniteQueryResult,
  type UseQueryResult,
  useInfiniteQuery,
  useMutation,
  useQuery,
} from '@tanstack/react-query';
import { useEffect, useRef } from 'react';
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

export function useWorkflows(): UseQueryResult<WorkflowItem[]> {
  return useQuery({ queryKey: ['all workflows'], queryFn: readWorkflows, meta: { listOf: 'workflows' } });
}

export function useAllWorkflows(): WorkflowItem[] | undefined {
  return useWorkflows().data;
}

/**
 * Gives each workflow's name, its id until that is known, or null if it has been deleted. The names are read again
 * whenever the ids change, so that a workflow that is new is not taken for deleted.
 */
export function useWorkflowNames(ids: string[]): (id: string) => string | null {
  const { data, isPlaceholderData } = useQuery({
    queryKey: ['workflow names', ...new Set(ids.toSorted())],
    queryFn: readWorkflows,
    enabled: ids.length > 0,
    placeholderData: keepPreviousData,
  });
  return (id) => data?.find((one) => one.id === id)?.name ?? (data && !isPlaceholderData ? null : id);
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

export interface Action<Result> {
  /** Does nothing while an earlier run is under way. */
  run(work: () => Promise<Result>): void;
  busy: boolean;
  /** What the last run gave or threw. Both are cleared when the next one begins. */
  result: Result | undefined;
  error: Error | null;
}

/** A call that got no answer may have been carried out all the same. */
function withDoubt(error: unknown): unknown {
  if (!(error instanceof ApiFailure) || error.status !== 0) return error;
  return new ApiFailure(0, error.code, `${error.message} This may have been done, so look before you repeat it.`);
}

/**
 * Runs a change, one at a time, and then refreshes what is on show. Its failure is a toast, unless the caller
 * `showsError` itself and is still there to do so.
 */
export function useAction<Result = unknown>({ showsError = false } = {}): Action<Result> {
  // React draws a busy button a moment later, which is too late for a second call in the same moment.
  const isRunning = useRef(false);
  const isMounted = useRef(false);
  useEffect(() => {
    isMounted.current = true;
    return () => {
      isMounted.current = false;
    };
  }, []);
  const { mutate, isPending, data, error } = useMutation({
    async mutationFn(work: () => Promise<Result>) {
      try {
        return await work();
      } catch (thrown) {
        throw withDoubt(thrown);
      } finally {
        isRunning.current = false;
      }
    },
    onError: (failure) => (showsError && isMounted.current) || toastError(failure),
  });
  function run(work: () => Promise<Result>): void {
    if (isRunning.current) return;
    isRunning.current = true;
    mutate(work);
  }
  return { run, busy: isPending, result: data, error };
}
