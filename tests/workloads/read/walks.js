// Prints the mean time of the walks in a file of V8's stacks, in microseconds, and their mean size.
const file = require('fs').readFileSync(process.argv[2]);
const STACK = 2;
let [count, time] = [0, 0n];

for (let at = 16; at + 8 <= file.length; at += 8 + file.readUInt32LE(at + 4)) {
	if (file.readUInt32LE(at) !== STACK) continue;
	time += file.readBigUInt64LE(at + 16) - file.readBigUInt64LE(at + 8);
	count++;
}
console.log(Number(time) / count / 1000, file.length / count);
