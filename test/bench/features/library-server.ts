// An MCP server with as many prompts, and as many resources, as its argument says.
import { McpServer } from '@modelcontextprotocol/server';
import { serveStdio } from '@modelcontextprotocol/server/stdio';

serveStdio(() => {
  const server = new McpServer({ name: 'library', version: '1' });
  for (let number = 1; number <= Number(process.argv[2]); number++) {
    const description = `What to do about topic${number}, and who decides it`;
    server.registerResource(`guide-${number}`, `docs://guide/${number}`, { description }, ({ href: uri }) => ({
      contents: [{ uri, text: `The text of guide ${number}.` }],
    }));
    server.registerPrompt(`ask-${number}`, { description }, () => ({
      messages: [{ role: 'user', content: { type: 'text', text: `The text of prompt ${number}.` } }],
    }));
  }
  return server;
});
