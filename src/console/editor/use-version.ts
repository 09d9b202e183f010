import { useQuery } from '@tanstack/react-query';
import type { Version } from '../../api/shapes.ts';
import { call } from '../api/client.ts';
import { useEditor } from './context.ts';

/** One of the open workflow's versions. Undefined while it loads, and null if no number is given. */
export function useVersion(number: number | null): Version | null | undefined {
  const { session } = useEditor();
  const path = number && `${session.path}/versions/${number}`;
  return useQuery({ queryKey: ['definition', path], queryFn: () => (path ? call<Version>('GET', path) : null) }).data;
}
