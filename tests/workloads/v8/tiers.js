// Runs a copy of calls.js in each tier, and finds what Error.stack says at each of its calls to
// probe(): "FILE:LINE;..." from the outermost frame of that copy. Usage: tiers.js TIER...
const { load, native, perform, repeat } = require('./stage');

const stacks = new Set();
let measuring = false;

function spin() {
	for (let i = 0; i < 20000; i++) globalThis.result = i;
}

function probe() {
	if (!measuring) return 1;
	Error.stackTraceLimit = Infinity;
	const places = new Error().stack.match(/\/tier-[a-z-]+\.js:\d+/g);

	stacks.add(places.reverse().join(';'));
	repeat(6, spin);
	return 1;
}

function compile(tier, when) {
	const functions = load('calls.js', `tier-${tier}-${when}`);
	const [entry] = functions;

	if (tier === 'baseline') {
		entry(probe);
		for (const f of functions) native('CompileBaseline', f);
	} else if (tier !== 'interpreted') {
		for (const f of functions) native('PrepareFunctionForOptimization', f);
		for (let i = 0; i < 3; i++) entry(probe);
		native(tier === 'maglev' ? 'OptimizeMaglevOnNextCall' : 'OptimizeFunctionOnNextCall', entry);
	}
	entry(probe);
	return entry;
}

for (const f of [probe, spin]) native('NeverOptimizeFunction', f);
const tiers = process.argv.slice(2);
const before = tiers.map((tier) => compile(tier, 'before'));

perform(() => {
	const entries = [...before, ...tiers.map((tier) => compile(tier, 'after'))];

	measuring = true;
	for (const entry of entries) entry(probe);
	return [...stacks].join('\n') + '\n';
});
