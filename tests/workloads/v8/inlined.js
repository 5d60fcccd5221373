// Loops with shares of 1:2:4, inlined into one caller. One copy is optimised before the attach, one
// after it, and one before it in a Worker. Usage: inlined.js MILLISECONDS
const { Worker, isMainThread, parentPort, workerData } = require('worker_threads');
const { once } = require('events');
const { load, native, perform, repeat } = require('./stage');

const milliseconds = workerData ?? Number(process.argv[2]);

function optimise(name) {
	const functions = load('loops.js', name);
	const [mix] = functions;

	for (const f of functions) native('PrepareFunctionForOptimization', f);
	for (let i = 0; i < 3; i++) mix(i);
	native('OptimizeFunctionOnNextCall', mix);
	mix(3);
	return mix;
}

function run(mix) {
	repeat(milliseconds, () => {
		for (let i = 0; i < 500; i++) globalThis.result = mix(i);
	});
}

if (isMainThread) {
	const before = optimise('before');
	const worker = new Worker(__filename, { workerData: milliseconds });

	worker.once('message', () =>
		perform(async () => {
			run(before);
			run(optimise('after'));
			worker.postMessage('go');
			await once(worker, 'message');
		}),
	);
} else {
	const mix = optimise('worker');

	parentPort.on('message', () => parentPort.postMessage(run(mix)));
	parentPort.postMessage('ready');
}
