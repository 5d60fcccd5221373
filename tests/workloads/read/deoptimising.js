// Has V8 deoptimise a hundred running frames at a time. Needs --allow-natives-syntax.
const [prepare, optimise, deoptimise] = ['PrepareFunctionForOptimization', 'OptimizeFunctionOnNextCall', 'DeoptimizeFunction']
	.map((name) => new Function('target', `%${name}(target)`));

function descend(depth, atBottom) {
	return depth ? descend(depth - 1, atBottom) + 1 : atBottom(descend) ?? 0;
}

function flipTiers() {
	for (;;) {
		prepare(descend);
		descend(2, prepare);
		optimise(descend);
		descend(100, deoptimise);
	}
}

console.log('ready');
flipTiers();
