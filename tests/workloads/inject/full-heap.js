// full-heap.js MEGABYTES FUNCTIONS is a quiet server whose live heap fills 98% of that limit, with
// that many functions in use. It needs --expose-gc, and collects and prints "alive" on SIGUSR2.
'use strict';
const v8 = require('v8');
const vm = require('vm');

const [limit, count] = process.argv.slice(2).map(Number);
const functions = [];
const ballast = [];
const request = { x: 0 };
const serve = () => functions.forEach((handler) => handler(request));

for (let file = 0; file < count / 500; file++) {
	let source = '';

	for (let i = 0; i < 500; i++)
		source += `function f${file}_${i}(a) { if (!a.x) return 0;\n${'a.y.z(a.w);\n'.repeat(24)}},\n`;
	functions.push(...vm.runInThisContext(`[${source}]`, `/srv/m${file}.js`));
}
for (let i = 0; i < 20; i++) serve();
globalThis.gc();
for (let used = v8.getHeapStatistics().used_heap_size / 2 ** 20; used + 1 < limit * 0.98; used++)
	ballast.push(new Array(131000).fill(0));
setInterval(serve, 100);
process.on('SIGUSR2', () => {
	globalThis.gc();
	console.log('alive', ballast.length);
});
console.log('ready');
