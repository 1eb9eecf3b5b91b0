import type { Destination } from '#shared/grants.ts';
import type { Wrapper } from '../shell/place.ts';
import type { Mount } from './mounts.ts';

/** What a sandbox needs of the session's network. */
export interface Gateway {
  /** The port on this machine of the session's proxy, which starts on need. */
  proxyPort(): Promise<number>;
  /** Whether a command may connect there. It may ask the user first. */
  permit(destination: Destination): Promise<boolean>;
  /** The same by the rules alone. */
  isGranted(destination: Destination): boolean;
}

/** One operating system's way to confine a session's commands. */
export interface SystemSandbox {
  /** What every command sees of the system. */
  mounts: Mount[];
  /** The session's private temporary folder, at the path where commands find it. */
  temporary: Mount;
  /** The port at which commands find the proxy. */
  proxyPort(): Promise<number>;
  /** Differs once the sandboxes that are running should be used no more. */
  revision(): string;
  wrap(mounts: Mount[]): Promise<Wrapper>;
  /** The ports of the commands' own servers. The user reaches each at the same port of `localhost`. */
  ports(): Promise<number[]>;
}

/** The sandbox cannot be used here. The message is the reason. */
export class Unavailable extends Error {
  readonly remedy: string;

  constructor(reason: string, remedy: string) {
    super(reason);
    this.remedy = remedy;
  }
}
