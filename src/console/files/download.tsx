import { Download } from 'lucide-react';
import type { ReactNode } from 'react';
import { useAction } from '../api/action.ts';
import { request, url } from '../api/client.ts';
import { IconButton } from '../ui/button.tsx';
import { saveFile } from '../ui/files.ts';

/** Not a link, because the request needs the API key. */
export function DownloadButton({ file: { id, name } }: { file: { id: string; name: string } }): ReactNode {
  const { run, busy } = useAction();
  const download = async (): Promise<void> => saveFile(name, await (await request('GET', url`/files/${id}`)).blob());
  return <IconButton icon={Download} label={`Download ${name}`} busy={busy} onClick={() => run(download)} />;
}
