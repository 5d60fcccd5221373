// Compiles COUNT functions to machine code (under --always-sparkplug), and runs them all a few times.
// Usage: resolve-many.js COUNT
const vm = require('vm');

const count = Number(process.argv[2]);
const source = Array.from(
	{ length: count },
	(_, i) => `function f${i}(n) {\n\tlet sum = ${i};\n\twhile (n--) sum = (sum * 31 + n) % 1009;\n\treturn sum;\n}`,
);
const functions = vm.runInThisContext(`[${source.join(',\n')}]`, { filename: '/srv/many.js' });

for (let round = 0; round < 5; round++) for (const each of functions) each(100);
