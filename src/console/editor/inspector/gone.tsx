import { Trash2 } from 'lucide-react';
import type { ReactNode } from 'react';
import { JsonTree } from '../../json/json-tree.tsx';
import { objectAt } from '../../json/pointers.ts';
import { partNoun } from '../../parts/parts.ts';
import { PanelFrame } from '../panels/panel.tsx';
import type { GonePart } from '../selection.ts';

/** Takes the place of the inspector, and its focus, so that further typing lands nowhere. */
export function Gone({ part: { place, value } }: { part: GonePart }): ReactNode {
  return (
    <PanelFrame
      title={`This ${partNoun(place.part, objectAt(value))} is gone`}
      subtitle="Removed"
      icon={Trash2}
      tone="amber"
    >
      <div className="scroll padded stack">
        <p>
          Another editor, or an upload, removed or replaced it while you had it open. This is how it last was, should
          you want a copy.
        </p>
        <JsonTree value={value} open={6} />
      </div>
    </PanelFrame>
  );
}
