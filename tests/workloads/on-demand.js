// Spins in earlyWork. Each SIGUSR2 compiles a function, lateWork1 and so on, and says so.
'use strict';
// After some seconds V8 would fold earlyWork into its callers, and its frames would be theirs.
require('v8').setFlagsFromString('--no-turbo-inlining');
let compiled = 0;

function earlyWork() {
  let sum = 0;
  for (let i = 0; i < 2e6; i++) sum = (sum * 31 + i) | 0;
  return sum;
}

function turn() {
  globalThis.result = earlyWork();
  setImmediate(turn);
}

process.on('SIGUSR2', () => {
  compiled++;
  (0, eval)(`(function lateWork${compiled}() { return ${compiled}; })`)();
  console.log(`compiled ${compiled}`);
});
for (let i = 0; i < 50; i++) earlyWork();
console.log('ready');
turn();
