// usage: node mock_model.mjs PORT CALLS RESULTS
// A mock model behind Anthropic's Messages API and OpenAI's Responses API. It makes the tool calls
// in the JSON file CALLS, one per turn, and writes the agent's result for each to the JSON file RESULTS.
// The other text of Claude Code's last request, such as that of a skill, goes to RESULTS.txt.
import { readFileSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { json } from 'node:stream/consumers';

const [port, callsFile, resultsFile] = process.argv.slice(2);
const calls = JSON.parse(readFileSync(callsFile, 'utf8'));

const getText = (content) => (typeof content === 'string' ? content : content.map((part) => (part.type === 'image' ? '[image]' : part.text)).join(''));

function getNextCall(results) {
  writeFileSync(resultsFile, JSON.stringify(results));
  return calls[results.length] && { id: `call_${results.length}`, ...calls[results.length] };
}

function makeMessagesEvents({ messages, tools, model }) {
  const blocks = messages.flatMap(({ content }) => (Array.isArray(content) ? content : []));
  const results = blocks.filter(({ type }) => type === 'tool_result').map(({ content }) => getText(content));
  // A request with no tools is internal to the agent, such as one for a title.
  const call = tools?.length ? getNextCall(results) : undefined;
  if (tools?.length) writeFileSync(`${resultsFile}.txt`, messages.map(({ content }) => getText(content)).join('\n'));
  const usage = { input_tokens: 1, output_tokens: 1 };
  return [
    { type: 'message_start', message: { id: `msg_${results.length}`, type: 'message', role: 'assistant', model, content: [], usage } },
    {
      type: 'content_block_start',
      index: 0,
      content_block: call ? { type: 'tool_use', id: call.id, name: call.name, input: {} } : { type: 'text', text: '' },
    },
    {
      type: 'content_block_delta',
      index: 0,
      delta: call
        ? { type: 'input_json_delta', partial_json: JSON.stringify(call.input) }
        : { type: 'text_delta', text: 'done' },
    },
    { type: 'content_block_stop', index: 0 },
    { type: 'message_delta', delta: { stop_reason: call ? 'tool_use' : 'end_turn' }, usage },
    { type: 'message_stop' },
  ];
}

function makeResponsesEvents({ input }) {
  const results = input.filter(({ type }) => type === 'function_call_output').map(({ output }) => getText(output));
  const call = getNextCall(results);
  const item = call
    ? { type: 'function_call', call_id: call.id, namespace: call.namespace, name: call.name, arguments: JSON.stringify(call.input) }
    : { type: 'message', role: 'assistant', content: [{ type: 'output_text', text: 'done' }] };
  const response = { id: `resp_${results.length}` };
  return [
    { type: 'response.created', response },
    { type: 'response.output_item.done', item },
    { type: 'response.completed', response },
  ];
}

createServer(async (request, response) => {
  const makeEvents = { '/v1/messages': makeMessagesEvents, '/v1/responses': makeResponsesEvents }[request.url.split('?')[0]];
  if (request.method !== 'POST' || !makeEvents) return response.writeHead(404).end();
  const events = makeEvents(await json(request));
  response.writeHead(200, { 'content-type': 'text/event-stream' });
  response.end(events.map((event) => `event: ${event.type}\ndata: ${JSON.stringify(event)}\n\n`).join(''));
}).listen(port, '127.0.0.1');
