// Two handlers await one helper, and give it work at 1:3. Other handlers reach it in other ways.
// Usage: awaits.js [storage]. With "storage" each runs in an AsyncLocalStorage.
const { AsyncLocalStorage } = require('async_hooks');

const storage = process.argv[2] ? new AsyncLocalStorage() : null;
const pause = () => new Promise(setImmediate);

function spin(rounds) {
	for (let i = 0; i < rounds * 2e5; i++) globalThis.sum = (globalThis.sum * 31 + i) | 0;
}

async function helper(rounds) {
	await pause();
	spin(rounds);
}

async function light() {
	await helper(1); // light awaits here
}

async function heavy() {
	await helper(3);
}

async function other() {
	await pause();
	spin(0.25);
}

async function viaAll() {
	await Promise.all([other(), 1]);
}

async function forward() {
	return other();
}

async function viaReturn() {
	await forward();
}

async function viaThen() {
	await other().then(() => {});
}

async function* produce() {
	await other();
	yield 1;
}

async function viaGenerator() {
	for await (const item of produce()) globalThis.item = item;
}

async function shared() {
	await pause();
	spin(0.25);
}

async function viaTwo() {
	const promise = shared();

	promise.then(() => {});
	await promise;
}

async function serve() {
	for (let turn = 0; ; turn++) {
		for (const handler of [light, heavy, viaAll, viaReturn, viaThen, viaGenerator, viaTwo])
			await (storage ? storage.run({ turn }, handler) : handler());
		if (turn === 3) console.log('ready');
	}
}

serve();
