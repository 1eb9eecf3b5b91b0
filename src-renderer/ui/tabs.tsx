import { Tabs as Base } from '@base-ui/react/tabs';
import type { LucideIcon } from 'lucide-react';
import { type ReactNode, useEffect, useRef } from 'react';
import styles from './tabs.module.css';

interface TabsProps<Value extends string> {
  label: string;
  value: Value;
  tabs: { value: Value; label: string; icon?: LucideIcon }[];
  onChange(value: NoInfer<Value>): void;
  orientation?: 'horizontal' | 'vertical';
  /** Controls at the end of the row of tabs. */
  actions?: ReactNode;
  /** The content of the chosen tab. */
  children: ReactNode;
}

/** Fills its parent. */
export function Tabs<Value extends string>(props: TabsProps<Value>): ReactNode {
  const { label, value, tabs, onChange, orientation, actions, children } = props;
  const list = useRef<HTMLDivElement>(null);
  useEffect(() => {
    list.current?.querySelector('[aria-selected="true"]')?.scrollIntoView({ block: 'nearest', inline: 'nearest' });
  }, [value, tabs.length]);
  return (
    <Base.Root className={styles.tabs} value={value} orientation={orientation} onValueChange={(next) => onChange(next)}>
      <div className={styles.bar}>
        <Base.List
          ref={list}
          className={styles.list}
          aria-label={label}
          activateOnFocus
          onWheel={({ currentTarget, deltaY }) => currentTarget.scrollBy(deltaY, 0)}
        >
          {tabs.map((tab) => (
            <Base.Tab key={tab.value} value={tab.value} className={styles.tab}>
              {tab.icon && <tab.icon />}
              {tab.label}
            </Base.Tab>
          ))}
        </Base.List>
        {actions}
      </div>
      <Base.Panel value={value} className={styles.panel}>
        {children}
      </Base.Panel>
    </Base.Root>
  );
}
