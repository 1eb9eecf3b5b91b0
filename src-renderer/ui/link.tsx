import type { ReactNode } from 'react';
import { isWebAddress } from '#shared/web-address.ts';
import { call } from '../state/connection.ts';
import { attempt } from '../state/toast.ts';

/** Opens a web address in the browser on a click. With any other kind of address it is plain text. */
export function Link({ href, children }: { href?: string; children?: ReactNode }): ReactNode {
  if (!href || !isWebAddress(href)) return <span>{children}</span>;
  return (
    <a
      href={href}
      title={href}
      onClick={(event) => {
        event.preventDefault();
        void attempt(call('desktop.openLink', { url: href }));
      }}
    >
      {children}
    </a>
  );
}
