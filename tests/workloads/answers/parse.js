// One function spends its time in JSON.parse. Another has more time of its own, but less in all.
"use strict";

const body = JSON.stringify(Array.from({ length: 20000 }, (_, id) => ({ id, name: `item ${id}` })));

function parseBody() {
	return JSON.parse(body);
}

function addUp(until) {
	let sum = 0;

	while (performance.now() < until)
		for (let i = 0; i < 1e5; i++) sum = (sum + i) | 0;
	return sum;
}

setImmediate(function turn() {
	const start = performance.now();

	globalThis.kept = parseBody();
	globalThis.sum = addUp(performance.now() + (performance.now() - start) / 5);
	setImmediate(turn);
});
console.log("ready");
