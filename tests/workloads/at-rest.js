// A warm, idle service whose hot function is a closure, of which none exists between requests: V8
// does not list its optimised code. It works from when the file "go" exists or, with the argument
// "listed", from when V8's listing reaches its map. It makes the file "done" a little after that
// code has got there.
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

const map = `/tmp/perf-${process.pid}.map`;
const isMapped = (name) => fs.existsSync(map) && fs.readFileSync(map).includes(name);
const isEager = process.argv[2] === 'listed';
const mayWork = () => (isEager ? isMapped('Builtin:') : fs.existsSync('go'));
let turnsNamed = 0;

function work() {
	handleRequests();
	if (turnsNamed || isMapped('*score ')) turnsNamed++;
	if (turnsNamed < 20) setImmediate(work);
	else fs.writeFileSync('done', '');
}

for (let i = 0; i < 3; i++) handleRequests();
setImmediate(() => {
	const waiting = setInterval(() => {
		if (!mayWork()) return;
		clearInterval(waiting);
		work();
	}, isEager ? 1 : 10);

	/** @type {Function} */ (gc)({ type: 'minor' });
	setInterval(() => {}, 1e6);
	console.log('ready');
});
