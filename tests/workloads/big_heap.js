// big_heap.js MEGABYTES FUNCTIONS holds that much heap and compiled code. On SIGUSR2 it prints the
// event loop's longest stall since the last one; on SIGHUP, how long Profiler.start takes. In ms.
'use strict';
const inspector = require('inspector');
const vm = require('vm');

const [megabytes, functions] = process.argv.slice(2).map(Number);
const PER_FILE = 100;
const kept = [];

for (let first = 0; first < functions; first += PER_FILE) {
	const names = Array.from({ length: PER_FILE }, (_, i) => `handler${first + i}`);
	const bodies = names.map((name, i) =>
		`function ${name}(order) { return order.items.length * ${i} + order.id; }\n`);
	const handlers = vm.runInThisContext(`(() => { ${bodies.join('')} return [${names}]; })()`,
		`/srv/routes${first}.js`);

	kept.push(handlers);
}
while (process.memoryUsage().heapUsed < megabytes * 2 ** 20)
	kept.push(Array.from({ length: 20000 }, (_, id) => ({ id, name: `user ${id}`, tags: [id] })));

globalThis.gc();
// Last, since V8 drops the bytecode of functions that sit out several collections.
for (const handlers of kept.slice(0, functions / PER_FILE))
	for (const handler of handlers) handler({ id: 1, items: [] });

let last = performance.now(), longest = 0;
setInterval(() => {
	const now = performance.now();

	longest = Math.max(longest, now - last);
	last = now;
}, 1);

process.on('SIGUSR2', () => {
	console.log(`stall ${longest}`);
	longest = 0;
});

process.on('SIGHUP', () => {
	const session = new inspector.Session();

	session.connect();
	session.post('Profiler.enable');
	const start = performance.now();
	session.post('Profiler.start');
	console.log(`profiler ${performance.now() - start}`);
	session.disconnect();
});
globalThis.kept = kept;
console.log('ready');
