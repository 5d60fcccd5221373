// Spends its time where the argument says: in JSON.parse, in the collector, or in a dependency.
"use strict";
const vm = require("node:vm");

const text = JSON.stringify(Array.from({ length: 5000 }, (_, id) => ({ id, name: `n${id}` })));
const grind = vm.runInThisContext(
	"(function grind(n) { let s = 0; for (let i = 0; i < n; i++) s = (s * 31 + i) | 0; return s; })",
	{ filename: "/srv/node_modules/mill/index.js" },
);

function parseOrders() {
	const orders = JSON.parse(text);
	return orders.length;
}

const kept = [];
function hoard() {
	for (let i = 0; i < 20000; i++) kept[(Math.random() * 200000) | 0] = { i, list: [i] };
	globalThis.gc();
}

function callMill() {
	return grind(1e6) + 1;
}

const work = { parse: parseOrders, gc: hoard, dependency: callMill }[process.argv[2]];
console.log("ready");
(function turn() {
	work();
	setImmediate(turn);
})();
