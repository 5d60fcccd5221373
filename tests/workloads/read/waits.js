// On SIGUSR2, waits in execSync() from timers and from I/O callbacks, then creates the file that its
// argument names. Each kind of turn leaves its frames where the other has libuv's buffer of events.
'use strict';
const { execSync } = require('child_process');
const fs = require('fs');

let rounds = 3;

function backUp() {
  execSync('sleep 0.03');
}

function fromTimer() {
  backUp();
  fs.stat('.', fromPoll);
}

function fromPoll() {
  backUp();
  if (--rounds) setTimeout(fromTimer, 5);
  else fs.writeFileSync(process.argv[2], '');
}

process.on('SIGUSR2', () => setTimeout(fromTimer, 5));
setInterval(() => {}, 1e6);
console.log('ready');
