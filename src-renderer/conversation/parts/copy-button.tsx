import { Check, Copy } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import { call } from '../../state/connection.ts';
import { attempt } from '../../state/toast.ts';
import { IconButton } from '../../ui/button.tsx';

export function CopyButton({ label, text }: { label: string; text: string }): ReactNode {
  const [isCopied, setCopied] = useState(false);
  return (
    <IconButton
      size="small"
      icon={isCopied ? Check : Copy}
      label={isCopied ? 'Copied' : label}
      onClick={async () => setCopied(await attempt(call('desktop.copy', { text })))}
      onBlur={() => setCopied(false)}
      onPointerLeave={() => setCopied(false)}
    />
  );
}
