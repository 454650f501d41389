#!/usr/bin/env node
import { Failure } from '../model/failure.ts';
import { flush, ignoreClosedPipes } from './console.ts';
import { runProgram } from './program.ts';

ignoreClosedPipes();
// Libraries warn of their own future through these, which is nothing that a user can act on.
process.removeAllListeners('warning');
process.env['AWS_SDK_JS_NODE_VERSION_SUPPORT_WARNING_DISABLED'] = 'true';

// The first signal lets a pass stop cleanly. A second one ends the process at once.
const stop = new AbortController();
for (const [signal, status] of [
  ['SIGTERM', 143],
  ['SIGINT', 130],
] as const) {
  process.on(signal, () =>
    stop.signal.aborted ? process.exit(status) : stop.abort(new Failure('stopped', `stopped by ${signal}`)),
  );
}
// A terminal that closes can send this twice, so it never ends the process at once.
process.on('SIGHUP', () => stop.abort(new Failure('stopped', 'stopped by SIGHUP')));

const status = await runProgram(process.argv.slice(2), stop.signal);
await flush();
process.exitCode = status || process.exitCode;
// A credential helper that hangs must not keep us running. But process.exit() itself can hang while V8 is still
// compiling in the background (https://github.com/nodejs/node/issues/54918), so it is the last resort.
setTimeout(() => process.exit(), 200).unref();
