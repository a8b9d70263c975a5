// usage: node sdk_client.mjs handshake|stateless
// Drives `cordon mcp` with the official TypeScript client for that revision of the protocol.
import assert from 'node:assert/strict';
import { existsSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';

const isStateless = process.argv[2] === 'stateless';
const { Client } = await import(isStateless ? '@modelcontextprotocol/client' : '@modelcontextprotocol/sdk/client/index.js');
const { StdioClientTransport } = await import(
  isStateless ? '@modelcontextprotocol/client/stdio' : '@modelcontextprotocol/sdk/client/stdio.js'
);
const elicitationRequest = isStateless ? 'elicitation/create' : (await import('@modelcontextprotocol/sdk/types.js')).ElicitRequestSchema;

const client = new Client(
  { name: 'test', version: '1' },
  { capabilities: { elicitation: { form: {} } }, versionNegotiation: { mode: { pin: '2026-07-28' } } },
);
const prompts = [];
let answer;
client.setRequestHandler(elicitationRequest, async ({ params }) => {
  prompts.push(params.message);
  return answer ? { action: 'accept', content: { answer } } : { action: 'decline' };
});
await client.connect(new StdioClientTransport({ command: 'cordon', args: ['mcp'] }));

async function callTool(name, input, options) {
  const request = { name, arguments: input };
  const result = await (isStateless ? client.callTool(request, options) : client.callTool(request, undefined, options));
  return (result.isError ? 'error: ' : '') + result.content.map(({ text }) => text).join('');
}
const runBash = (command, extraInput, options) => callTool('bash', { command, ...extraInput }, options);

const { tools } = await client.listTools();
assert.deepEqual(tools.map(({ name }) => name), ['bash', 'bash_output', 'bash_stop', 'log', 'diff', 'undo']);
assert.equal(await runBash('mkdir sub; cd sub; printf "a\\377b"'), 'a\ufffdb');
assert.match(await runBash('pwd; touch ~/outside'), /^error: .*project\/sub\n[^]*denied write ~\/outside.*cordon allow write/);

assert.match(await runBash('touch ~/outside', { dangerouslyDisableSandbox: true }), /^error: .*the user declined/);
assert.ok(!existsSync(`${process.env.HOME}/outside`));
answer = 'yes';
assert.match(await runBash('touch ~/outside', { dangerouslyDisableSandbox: true }), /^cordon: the command ran outside/);
assert.ok(existsSync(`${process.env.HOME}/outside`));
assert.match(prompts[1], /touch ~\/outside[^]*OUTSIDE/);

answer = 'yes, for this session';
assert.equal(await runBash('echo once; curl -fsS http://svc.test'), 'once\nhello');
assert.equal(await runBash('curl -fsS http://svc.test'), 'hello');
assert.equal(prompts.length, 3);
assert.match(prompts[2], /svc\.test:80/);

const [, id] = (await runBash('echo started; touch started; sleep 1000', { run_in_background: true })).match(/id "(.*)"/);
while (!existsSync('sub/started')) await sleep(10);
assert.match(await callTool('bash_output', { id }), /^started\n.*still running/);
assert.match(await callTool('bash_stop', { id }), /stopped/);

const cancel = new AbortController();
const cancelled = runBash('touch waiting; sleep 2000', {}, { signal: cancel.signal });
while (!existsSync('sub/waiting')) await sleep(10);
cancel.abort();
await assert.rejects(cancelled);
assert.equal(await runBash('while pgrep -x sleep >/dev/null; do :; done; echo gone'), 'gone\n');

await client.close();
console.log('passed');
