import type { ReactNode } from 'react';
import { Link } from 'wouter';
import { MOCK_DOMAIN } from '../../api/mocks.ts';
import type { JsonObject } from '../../language/json/json.ts';
import { Notice } from '../ui/states.tsx';
import { useCallsMocks, useHasMocks } from './use-mocks.ts';

function NoMocks(): ReactNode {
  return (
    <Notice tone="amber">
      This workflow calls mock services, which only <code>stepwell dev</code> runs. To use it here, give it credential
      sets of your own, and replace each address that ends in <code>{MOCK_DOMAIN}</code> with a real one.
    </Notice>
  );
}

/** For a workflow that calls mocks: leads to what they were sent, or says that this server has none. */
export function MocksNotice({ definition }: { definition: JsonObject }): ReactNode {
  const [callsMocks, hasMocks] = [useCallsMocks(definition), useHasMocks()];
  if (!callsMocks || hasMocks === undefined) return null;
  if (!hasMocks) return <NoMocks />;
  return (
    <p className="muted">
      This workflow calls mock services.{' '}
      <Link className="link" href="/mocks">
        See what they were sent
      </Link>
    </p>
  );
}
