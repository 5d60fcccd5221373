// Compiles, runs and drops functions and closures, with frequent full collections of the
// heap. Once the file "go" exists it runs COUNT jobs, and then writes "NUMBER FROM UNTIL" for each
// to the file "done", in seconds of CLOCK_MONOTONIC. Usage: churn.js COUNT
const fs = require('fs');
const vm = require('vm');

const now = () => (Number(process.hrtime.bigint()) / 1e9).toFixed(9);

function runJob(number) {
	const from = now();
	const source = `return function job${number}(rounds) {
		const step${number} = (sum, i) => [sum * 31 + i][0] % 1000003;
		let sum = 0;
		for (let i = 0; i < rounds; i++) sum = step${number}(sum, i);
		return sum;
	}`;
	const job = vm.compileFunction(source, [], { filename: `/srv/jobs/${number}.js` })();

	// Jobs of different lengths end in different tiers.
	for (let call = 0; call < 10 << number % 7; call++) job(500);
	if (number % 10 === 9) globalThis.gc();
	return `${number} ${from} ${now()}\n`;
}

function main() {
	const count = Number(process.argv[2]);

	fs.writeFileSync('windows', Array.from({ length: count }, (_, number) => runJob(number)).join(''));
	fs.renameSync('windows', 'done');
}

setInterval(() => fs.existsSync('go') && !fs.existsSync('done') && main(), 5);
console.log('ready');
