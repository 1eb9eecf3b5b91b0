import type { ReactNode } from 'react';
import { EmptyState } from '../ui/states.tsx';

export function TerminalDrawer(): ReactNode {
  return <EmptyState>Nothing to show yet.</EmptyState>;
}
