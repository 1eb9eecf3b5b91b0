import { blockParts } from '../cache.ts';
import { type Format, type Rule, unknownKey } from '../format.ts';
import { type Block, blocksOf, forcesCall, type Json, type Message, versionOf } from '../prompt.ts';
import { GENERATOR_KEY } from '../providers.ts';
import { fail } from '../script.ts';
import { verify } from '../signatures.ts';
import { geminiStream } from './stream.ts';

// Gemini's own API, at Google AI and on Vertex.

/** What Google's documentation says to send with a call that Gemini did not make. */
const PLACEHOLDERS = ['skip_thought_signature_validator', 'context_engineering_is_the_way_to_go'];

function geminiError(code: number, message: string, details?: object[]) {
  const status = { 401: 'UNAUTHENTICATED', 403: 'PERMISSION_DENIED', 404: 'NOT_FOUND' }[code] ?? 'INVALID_ARGUMENT';
  return fail(code, { error: { code, message, status, details } });
}

const unknownName = (name: string) => `Invalid JSON payload received. Unknown name "${name}": Cannot find field.`;
const unpaired =
  'Please ensure that the number of function response parts is equal to the number of function call parts of the function call turn.';

/** A result belongs to its call by name, since ids are optional. */
function readPart({ text, thought, inlineData, functionCall: call, functionResponse: result, ...part }: Json): Block {
  const signature = part.thoughtSignature;
  if (inlineData) return { type: 'image', mime: inlineData.mimeType, base64: inlineData.data };
  if (call)
    return { type: 'call', id: call.name, name: call.name, arguments: JSON.stringify(call.args ?? {}), signature };
  if (!result) return { type: thought ? 'reasoning' : 'text', text, signature };
  const said = result.response?.content ?? result.response?.output ?? result.response;
  const parts = [{ text: typeof said === 'string' ? said : JSON.stringify(said) }, ...(result.parts ?? [])];
  return { type: 'result', id: result.name, blocks: parts.map(readPart) };
}

const fields: Rule = ({ body, raw }) => {
  const known =
    'contents systemInstruction tools toolConfig generationConfig safetySettings cachedContent labels serviceTier';
  const key = unknownKey(body, known);
  if (key) return unknownName(key);
  if (!body.contents?.length) return '* GenerateContentRequest.contents: contents is not specified';
  if (body.contents.some(({ role }: Json) => role !== 'user' && role !== 'model')) {
    return 'Please use a valid role: user, model.';
  }
  if (body.contents.some(({ parts }: Json) => !parts?.length)) return 'contents.parts must not be empty.';
  // `parameters` takes a subset of OpenAPI's schemas, and only `parametersJsonSchema` takes JSON Schema.
  const schemas = raw.includes('"parameters"') && declarations(body).map(({ parameters }) => parameters);
  const keyword = /"(additionalProperties|\$schema|const|exclusiveMinimum)":/.exec(JSON.stringify(schemas))?.[1];
  return keyword && unknownName(keyword);
};

const declarations = ({ tools = [] }: Json): Json[] => tools.flatMap((tool: Json) => tool.functionDeclarations ?? []);

const thinkingSettings: Rule = ({ body, prompt: { model } }) => {
  const { thinkingLevel: level, thinkingBudget: budget } = body.generationConfig?.thinkingConfig ?? {};
  if (level && budget !== undefined) return 'You can only set only one of thinking budget and thinking level.';
  if (level && versionOf(model, 'gemini') < 3) return 'Thinking level is not supported for this model.';
  return budget === 0 && /pro/.test(model) && 'Budget 0 is invalid. This model only works in thinking mode.';
};

const turns: Rule = ({ prompt: { messages } }) =>
  messages
    .map((message, index) => {
      const empty = message.blocks.some((block) => block.type === 'text' && !block.text && !block.signature);
      if (empty) return 'Unable to submit request because it must have a text parameter.';
      const calls = blocksOf([message], 'call').length;
      if (calls === 0) return false;
      if (messages[index - 1]?.role !== 'user') {
        return 'Please ensure that function call turn comes immediately after a user turn or after a function response turn.';
      }
      return blocksOf(messages.slice(index + 1, index + 2), 'result').length !== calls && unpaired;
    })
    .find(Boolean);

/** From Gemini 3 on, the first call of each step since the user last spoke must be signed. */
const signatures: Rule = ({ prompt: { messages, model } }) => {
  const given = messages.flatMap(({ blocks }) => blocks.flatMap(({ signature }) => signature ?? []));
  if (given.some((signature) => !PLACEHOLDERS.includes(signature) && !verify(signature, model))) {
    return 'Corrupted thought signature.';
  }
  const spoke = messages.findLastIndex(
    ({ role, blocks }) => role === 'user' && blocks.every(({ type }) => type !== 'result'),
  );
  const firstCalls = messages.slice(spoke + 1).flatMap((message) => blocksOf([message], 'call').slice(0, 1));
  const unsigned = versionOf(model, 'gemini') >= 3 && firstCalls.find(({ signature }) => !signature);
  return (
    unsigned &&
    `Function call is missing a thought_signature in functionCall parts. This is required for tools to work correctly. Additional data, function call \`default_api:${unsigned.name}\`.`
  );
};

const jsonWithForcedCall: Rule = ({ prompt }) =>
  prompt.wantsJson &&
  forcesCall(prompt) &&
  "Forced function calling (ANY mode) with a response mime type: 'application/json' is unsupported";

export const gemini: Format = {
  keyRefusal({ headers, path }, provider) {
    const key = headers['x-goog-api-key'] ?? new URLSearchParams(path.split('?')[1]).get('key');
    if (key === GENERATOR_KEY) return false;
    if (provider === 'vertex') return geminiError(401, 'Request had invalid authentication credentials.');
    if (!key) return geminiError(403, "Method doesn't allow unregistered callers. Please use API Key.");
    const details = [{ '@type': 'type.googleapis.com/google.rpc.ErrorInfo', reason: 'API_KEY_INVALID' }];
    return geminiError(400, 'API key not valid. Please pass a valid API key.', details);
  },
  read({ body }, _, model = '') {
    const { systemInstruction, generationConfig: config = {} } = body;
    const { mode = 'AUTO', allowedFunctionNames: allowed = [] } = body.toolConfig?.functionCallingConfig ?? {};
    const forced = allowed.length === 1 ? { name: allowed[0] } : 'required';
    const contents = [
      ...(systemInstruction ? [{ ...systemInstruction, role: 'system' }] : []),
      ...(body.contents ?? []),
    ];
    return {
      format: 'gemini',
      model,
      messages: contents.map(
        ({ role, parts = [] }): Message => ({
          role: role === 'model' ? 'assistant' : role,
          blocks: parts.map(readPart),
        }),
      ),
      tools: declarations(body).map(({ name, description, parameters, parametersJsonSchema }) => ({
        name,
        description,
        parameters: parametersJsonSchema ?? parameters,
      })),
      toolChoice: mode === 'ANY' ? forced : mode === 'NONE' ? 'none' : 'auto',
      wantsJson: config.responseMimeType === 'application/json',
      thinking: versionOf(model, 'gemini') >= 3 || config.thinkingConfig?.thinkingBudget !== 0,
      effort: config.thinkingConfig?.thinkingLevel,
      maxOutputTokens: config.maxOutputTokens,
    };
  },
  rules: [fields, thinkingSettings, turns, signatures, jsonWithForcedCall],
  wording: () => ({
    orphanResult: () => 'Please ensure that function response turn comes immediately after a function call turn.',
    unansweredCall: () => unpaired,
    toolName: () => 'Invalid function name. Must start with a letter or an underscore.',
    brokenImage: 'Unable to process input image. Please retry or report.',
    overflow: (tokens, window) =>
      `The input token count (${tokens}) exceeds the maximum number of tokens allowed (${window}).`,
    unknownModel: (model) =>
      geminiError(404, `models/${model} is not found for API version v1beta, or is not supported for generateContent.`),
  }),
  error: (status, message) => geminiError(status, message),
  parts: ({ prompt }) => blockParts(prompt),
  cache: ({ prompt }) => ({ stores: 'prefixes', minTokens: versionOf(prompt.model, 'gemini') >= 3 ? 4096 : 2048 }),
  stream: geminiStream,
};
