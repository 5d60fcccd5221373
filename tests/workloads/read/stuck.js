// Gets into a state in which no agent could be served, and stays there. Usage: stuck.js STATE [ADDON]
const fs = require('fs');
const v8 = require('v8');
const { Worker } = require('worker_threads');

const ready = () => fs.writeSync(1, 'ready\n');

function spin() {
	for (let i = 0; ; i++) globalThis.sum = (globalThis.sum * 31 + i) | 0;
}

function descend(depth) {
	return depth ? descend(depth - 1) + 1 : [0].map(spin);
}

const states = {
	regexp() {
		const email = /^([a-z0-9]+\.?)+@example\.com$/;

		for (const address of ['a!', 'b!']) email.test(address);
		ready();
		email.test(`${'a'.repeat(60)}!`);
	},
	json() {
		const huge = JSON.stringify(Array.from({ length: 1e5 }, (_, id) => ({ id, name: `n${id}` })));

		ready();
		for (;;) JSON.parse(huge);
	},
	// Needs --max-old-space-size=100 and --expose-gc.
	full() {
		const kept = (globalThis.kept = []);

		globalThis.gc();
		for (let free = 99 * 2 ** 20 - v8.getHeapStatistics().used_heap_size; free > 2 ** 18; free -= 2 ** 18)
			kept.push(new Array(2 ** 15).fill(0));
		globalThis.gc();
		ready();
		spin();
	},
	loop() {
		for (let i = 0; ; i++) {
			globalThis.sum = (globalThis.sum * 31 + i) | 0;
			if (i === 2e7) ready();
		}
	},
	deep() {
		ready();
		descend(1000);
	},
	// Each has a function of its own name, with the same ids as all the others.
	workers() {
		const gate = new Int32Array(new SharedArrayBuffer(4));
		let online = 0;

		for (let number = 0; number < 32; number++) {
			const source = `const { parentPort, workerData } = require('worker_threads');
				function worker${number}() { for (let i = 0; i < 3e5; i++) globalThis.sum = i; }
				parentPort.postMessage(0);
				for (;;) { Atomics.wait(workerData, 0, 0, 100); worker${number}(); }`;

			new Worker(source, { eval: true, workerData: gate }).on('message', () => ++online === 32 && ready());
		}
	},
	// The other isolate's function runs above this one's, on the same stack.
	isolates() {
		const addon = { exports: {} };

		/** @type {any} */ (process).dlopen(addon, process.argv[3]);
		addon.exports.run('function tenantRule() { for (let i = 0; i < 1e6; i++) globalThis.sum = i; }');
		ready();
		for (;;) {
			(function hostWork() {
				for (let i = 0; i < 1e6; i++) globalThis.sum = i;
			})();
			addon.exports.run('tenantRule()');
		}
	},
};

states[process.argv[2]]();
