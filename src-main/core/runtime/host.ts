import type { SessionOptions } from '#shared/api/sessions.ts';
import type { Failure } from '#shared/errors.ts';
import type { LiveEvent } from '#shared/events/index.ts';
import type { Run } from '../agent/run.ts';
import type { ToolResult } from '../log/call.ts';
import type { McpHub } from '../mcp/hub.ts';
import type { ModelHost } from '../models/setup/sources.ts';
import type { Secrets } from '../platform/secrets.ts';
import type { SecretFiles } from '../policy/secret-files.ts';
import type { Browser } from '../preview/browser.ts';

export interface BelayListener {
  event?(event: LiveEvent): void;
  /** A session's run began or ended, or it was written to. `failure` is one that its log could not take. */
  changed?(id: string, failure?: Failure): void;
  jobsChanged?(id: string): void;
  previewChanged?(id: string): void;
  mcpChanged?(): void;
  warning?(message: string): void;
}

/** What a session's runtime takes from the process that hosts it. */
export interface RuntimeHost extends ModelHost {
  sessionOptions: SessionOptions;
  secrets: Secrets;
  browser: Browser | undefined;
  mcp: McpHub;
  environment(): Promise<Record<string, string>>;
  learnSecrets(workspace: string, options: { urgent: boolean }): Promise<void>;
  secretFiles(workspace: string): SecretFiles;
  /** Runs the exploration that the call `callId` of `parent` asks for. */
  explore(parent: Run, task: string, callId: string): Promise<ToolResult>;
  tell(message: (listener: BelayListener) => void): void;
}
