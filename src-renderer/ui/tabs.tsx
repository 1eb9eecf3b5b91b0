import { Tabs as Base } from '@base-ui/react/tabs';
import type { LucideIcon } from 'lucide-react';
import type { ReactNode } from 'react';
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
  return (
    <Base.Root className={styles.tabs} value={value} orientation={orientation} onValueChange={(next) => onChange(next)}>
      <div className={styles.bar}>
        <Base.List className={styles.list} aria-label={label} activateOnFocus>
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
