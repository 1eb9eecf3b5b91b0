import * as z from 'zod';
import { findNames } from '../../workspace/search/find-names.ts';
import { searchArea } from '../../workspace/search/search-area.ts';
import { defineTool } from '../tool.ts';
import { planSearch } from './run-search.ts';

export const globTool = defineTool({
  name: 'glob',
  description: 'Find files by name, such as "*.ts" or "src/**/test_*". Skips ignored files.',
  routerHint: 'Find files by name or extension.',
  pure: true,
  input: z.strictObject({ pattern: z.string().min(1).max(1000), path: z.string().optional() }),
  plan: ({ pattern, path = '.' }, context) =>
    planSearch(context, pattern, searchArea(context.workspace, path, pattern), findNames),
});
