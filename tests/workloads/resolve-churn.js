// Compiles, runs and drops functions, so that their addresses are used again and again. It starts when
// the file "go" exists, and ends by writing "NAME FROM UNTIL" for each to the file "done": when it
// ran, in seconds of CLOCK_MONOTONIC. Usage: resolve-churn.js COUNT CALLS
const fs = require('fs');
const v8 = require('v8');
const vm = require('vm');

const [count, calls] = process.argv.slice(2, 4).map(Number);
const now = () => Number(process.hrtime.bigint()) / 1e9;

v8.setFlagsFromString('--expose-gc');
v8.setFlagsFromString('--no-compilation-cache');
const collect = vm.runInNewContext('gc');

function runJob(number) {
	const source = `(function job${number}(rounds) {
		let sum = ${number};
		for (let i = 0; i < rounds; i++) sum = (sum * 31 + i) % 1000003;
		return sum;
	})`;
	const job = vm.runInThisContext(source, { filename: `/srv/jobs/${number}.js` });

	job(1);
	const from = now();
	for (let call = 0; call < calls; call++) job(200000);
	return `job${number} ${from.toFixed(9)} ${now().toFixed(9)}\n`;
}

function main() {
	let windows = '';

	for (let number = 0; number < count; number++) {
		windows += runJob(number);
		if (number % 5 === 4) collect();
	}
	fs.writeFileSync('windows', windows);
	fs.renameSync('windows', 'done');
}

function waitForStart() {
	if (fs.existsSync('go')) main();
	else setTimeout(waitForStart, 5);
}

console.log('ready');
waitForStart();
