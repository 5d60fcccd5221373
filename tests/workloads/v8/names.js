// Code whose name V8's log does not give, or gives badly. Each kind runs for a while.
const fs = require('fs');
const { pathToFileURL } = require('url');
const { perform, repeat } = require('./stage');

const loop = (factor) => `let h = 0; for (let i = 0; i < 1e5; i++) h = (h * ${factor} + i) | 0; return h;`;

// A module whose one function, which counts down from its argument, has a name.
function countDown(name) {
	const text = (string) => [string.length, ...Buffer.from(string)];
	const section = (id, bytes) => [id, bytes.length, ...bytes];
	const body = [0, 0x03, 0x40, 0x20, 0, 0x41, 1, 0x6b, 0x22, 0, 0x0d, 0, 0x0b, 0x0b];
	const bytes = [
		...[0, 0x61, 0x73, 0x6d, 1, 0, 0, 0],
		...section(1, [1, 0x60, 1, 0x7f, 0]),
		...section(3, [1, 0]),
		...section(7, [1, ...text('run'), 0, 0]),
		...section(10, [1, body.length, ...body]),
		...section(0, [...text('name'), ...section(1, [1, 0, ...text(name)])]),
	];
	const { run } = new WebAssembly.Instance(new WebAssembly.Module(new Uint8Array(bytes))).exports;

	return () => /** @type {Function} */ (run)(1e6);
}

const matcher = (pattern) => () => pattern.test('ab'.repeat(300));
const works = [
	(0, eval)(`(function total() { ${loop(3)} /* hunter2 */ })\n//# sourceURL=cart.js`),
	new Function(loop(5)),
	new Function(loop(7)),
	matcher(/(ab)+[cd]/),
	matcher(/(ba)+[ef]/i),
	countDown('resize'),
];

fs.mkdirSync('my café');
fs.writeFileSync('my café/menu.mjs', `export function brew() { ${loop(9)} }`);
import(pathToFileURL('my café/menu.mjs').href).then(({ brew }) => {
	works.push(brew);
	for (const work of works) for (let i = 0; i < 5; i++) work();
	perform(() => {
		for (const work of [...works, countDown('sharpen')]) repeat(40, work);
	});
});
