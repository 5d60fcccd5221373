// A warm, idle service whose hot function is a closure, of which none exists between requests: V8
// does not list its optimised code. It works from when the file "go" exists, and makes the file
// "done" a little after that code has reached its map.
'use strict';
const fs = require('fs');

function makeScorer(seed) {
	return function score(value) {
		for (let i = 0; i < 300; i++) value = (value * 31 + seed) % 1000003;
		return value;
	};
}

function handleRequests() {
	for (let seed = 0; seed < 200; seed++) {
		const score = makeScorer(seed);

		for (let i = 0; i < 50; i++) score(i);
	}
}

let turnsNamed = 0;

function work() {
	handleRequests();
	if (turnsNamed || fs.readFileSync(`/tmp/perf-${process.pid}.map`).includes('*score ')) turnsNamed++;
	if (turnsNamed < 20) setImmediate(work);
	else fs.writeFileSync('done', '');
}

for (let i = 0; i < 3; i++) handleRequests();
setImmediate(() => {
	const waiting = setInterval(() => {
		if (!fs.existsSync('go')) return;
		clearInterval(waiting);
		work();
	}, 10);

	/** @type {Function} */ (gc)({ type: 'minor' });
	setInterval(() => {}, 1e6);
	console.log('ready');
});
