// An event loop that is busy with short turns, and three times spends 300 ms in one.
"use strict";

const orders = JSON.stringify(Array.from({ length: 5000 }, (_, id) => ({ id, item: `item ${id}` })));

function importOrders() {
	for (const end = Date.now() + 300; Date.now() < end;)
		JSON.parse(orders);
}

function answer() {
	for (const end = performance.now() + 0.2; performance.now() < end;);
	setImmediate(answer);
}

let left = 3;
setInterval(() => left-- ? importOrders() : process.exit(), 450);
answer();
