// Compiles, optimises, runs and drops pairs of functions, one inlined into the other, so that their
// addresses are used again. Finds "NUMBER FROM UNTIL" for each pair: when it existed, in seconds of
// CLOCK_MONOTONIC. Usage: churn.js COUNT
const vm = require('vm');
const { native, perform } = require('./stage');

const now = () => (Number(process.hrtime.bigint()) / 1e9).toFixed(9);

function runJob(number) {
	const from = now();
	const source = `function step${number}(h) {
			for (let i = 0; i < 300; i++) h = (Math.imul(h, 31) + ${number}) | 0;
			return h;
		}
		return [function job${number}(h) { return step${number}(h) + 1; }, step${number}];`;
	const functions = vm.compileFunction(source, [], { filename: `/srv/jobs/${number}.js` })();
	const [job] = functions;

	for (const f of functions) native('PrepareFunctionForOptimization', f);
	job(1);
	job(2);
	native('OptimizeFunctionOnNextCall', job);
	for (let call = 0; call < 20000; call++) globalThis.result = job(call);
	if (number % 5 === 4) globalThis.gc();
	return `${number} ${from} ${now()}\n`;
}

perform(() => Array.from({ length: Number(process.argv[2]) }, (_, number) => runJob(number)).join(''));
