// A shop that spends its time in JS, in Lua and in C, until it is killed.
// usage: node shop.js [ADDON]
'use strict';

const path = require('path');

/** @type {{ loadRules(file: string): void, priceOrder(items: number): number }} */
const pricing = require(path.resolve(process.argv[2] ?? `${__dirname}/../../build/examples/mixed.node`));

/** @param {number} items */
function renderReceipt(items) {
	const lines = [];
	for (let item = 0; item < items * 30; item++) {
		lines.push({ item, label: `item ${item}`.padEnd(24, '.') });
	}
	return JSON.stringify(lines).length;
}

/** @param {number} items */
function handleOrder(items) {
	return pricing.priceOrder(items) + renderReceipt(items);
}

function serveOrders() {
	for (let order = 0; order < 10; order++) {
		handleOrder(20 + order);
	}
	setImmediate(serveOrders);
}

pricing.loadRules(path.join(__dirname, 'rules.lua'));
serveOrders();
console.log('ready');
