// The tracker on stdio, refusing revisions before 2026-07-28.
import { serveStdio } from '@modelcontextprotocol/server/stdio';
import { tracker } from './hosted-mcp.ts';

serveStdio(tracker, { legacy: 'reject' });
