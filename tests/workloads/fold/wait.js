// usage: wait.js block|write ROUNDS. Two functions block at 3:1, or write bytes at 100:1.
'use strict';
const fs = require('fs');

const cell = new Int32Array(new SharedArrayBuffer(4));
const sink = fs.openSync('/dev/null', 'w');
const spent = { long: 0, short: 0 };

function waitForDatabase() {
	Atomics.wait(cell, 0, 0, 150);
}

function waitForCache() {
	Atomics.wait(cell, 0, 0, 50);
}

function writeReport() {
	fs.writeSync(sink, 'x'.repeat(10000));
}

function writeLog() {
	fs.writeSync(sink, 'x'.repeat(100));
}

function timed(name, work) {
	const start = process.hrtime.bigint();

	work();
	spent[name] += Number(process.hrtime.bigint() - start);
}

const blocks = process.argv[2] === 'block';
for (let round = 0; round < Number(process.argv[3]); round++) {
	timed('long', blocks ? waitForDatabase : writeReport);
	timed('short', blocks ? waitForCache : writeLog);
}
console.log(`ratio ${spent.long / spent.short}`);
