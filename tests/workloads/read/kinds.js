// Runs every kind of code in turn, for ever: WebAssembly, a regular expression, a loop, and native code.
const text = (name) => [name.length, ...Buffer.from(name)];
const section = (id, bytes) => [id, bytes.length, ...bytes];
const countDown = [0, 0x03, 0x40, 0x20, 0, 0x41, 1, 0x6b, 0x22, 0, 0x0d, 0, 0x0b, 0x0b];
const callIt = [0, 0x20, 0, 0x10, 1, 0x20, 0, 0x10, 0, 0x0b];
const bytes = [
	...[0, 97, 115, 109, 1, 0, 0, 0],
	...section(1, [1, 0x60, 1, 0x7f, 0]),
	...section(2, [1, ...text('host'), ...text('note'), 0, 0]),
	...section(3, [2, 0, 0]),
	...section(7, [1, ...text('run'), 0, 2]),
	...section(10, [2, countDown.length, ...countDown, callIt.length, ...callIt]),
	...section(0, [...text('name'), ...section(1, [1, 1, ...text('countDown')])]),
];
const wasm = new WebAssembly.Instance(new WebAssembly.Module(new Uint8Array(bytes)), {
	host: { note() {} },
});
const records = JSON.stringify(Array.from({ length: 2000 }, (_, id) => ({ id, name: `n${id}` })));

function assemble() {
	/** @type {Function} */ (wasm.exports.run)(1e6);
}

function match() {
	return /^(a+)+$/.test(`${'a'.repeat(16)}b`);
}

function loop() {
	let sum = 0;

	for (let i = 0; i < 3e5; i++) sum += i % 7;
	return sum;
}

function parse() {
	return JSON.parse(records);
}

let turns = 0;

(function turn() {
	for (const work of [assemble, match, loop, parse]) work();
	if (++turns === 40) console.log('ready');
	setImmediate(turn);
})();
