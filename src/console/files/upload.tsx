import { Upload } from 'lucide-react';
import type { ReactNode } from 'react';
import { create } from 'zustand';
import { type UploadHost, uploadFile } from '../../api/upload-client.ts';
import { ApiFailure, call } from '../api/client.ts';
import { queries } from '../api/queries.ts';
import { forgetAtSignOut } from '../api/session.ts';
import { Button } from '../ui/button.tsx';
import { pickFiles } from '../ui/files.ts';
import { bytes, count } from '../ui/format.tsx';
import { Notice } from '../ui/states.tsx';
import { toast, toastError } from '../ui/toast.tsx';

interface Uploads {
  current: { file: File; stored: number } | null;
  /** A sentence for each of the files last chosen that was not uploaded. */
  failures: string[];
}

/** Kept outside the page, because an upload goes on while the person looks at another. */
const useUploads = create<Uploads>(() => ({ current: null, failures: [] }));
forgetAtSignOut(useUploads);

function hostFor(file: File): UploadHost {
  return {
    call: (method, path, body) => call(method, path, { body }),
    mayPass: (error) => error instanceof ApiFailure && (error.status === 0 || error.status >= 502),
    wait: (ms) => new Promise((resolve) => setTimeout(resolve, ms)),
    progress: (stored) => useUploads.setState({ current: { file, stored } }),
  };
}

/** One file that fails does not stop the others. */
async function uploadAll(files: File[]): Promise<void> {
  const failures: string[] = [];
  for (const file of files) {
    useUploads.setState({ current: { file, stored: 0 }, failures: [...failures] });
    try {
      await uploadFile(hostFor(file), file.name, file);
      void queries.invalidateQueries();
    } catch (error) {
      failures.push(`${file.name} was not uploaded. ${(error as Error).message}`);
    }
  }
  useUploads.setState({ current: null, failures });
  if (failures.length === 0) toast(`Uploaded ${count(files.length, 'file')}.`);
  else toastError(new Error(failures.join(' ')));
}

export function UploadButton(): ReactNode {
  const busy = useUploads(({ current }) => current !== null);
  return (
    <Button look="primary" icon={Upload} busy={busy} onClick={() => pickFiles({ multiple: true }).then(uploadAll)}>
      Upload
    </Button>
  );
}

export function UploadStatus(): ReactNode {
  const { current, failures } = useUploads();
  return (
    <>
      {current && (
        <div className="stack tight">
          <span className="muted break">
            Uploading {current.file.name}: {bytes(current.stored)} of {bytes(current.file.size)}
          </span>
          <progress aria-label="Upload progress" value={current.stored} max={current.file.size || 1} />
        </div>
      )}
      {failures.length > 0 && (
        <Notice tone="red">
          {[...new Set(failures)].map((failure) => (
            <p key={failure} className="break">
              {failure}
            </p>
          ))}
        </Notice>
      )}
    </>
  );
}
