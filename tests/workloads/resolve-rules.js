// A known call chain: main > loadRules > checkRule > matchField, which does the commonest things
// that bytecode does. Usage: resolve-rules.js [DEPTH], the number of descend frames above those.
const depth = Number(process.argv[2] || 0);
const rules = Array.from({ length: 50 }, (_, i) => ({ name: `rule${i}`, limit: i, tags: [i, 1] }));

function matchField(rule, value) {
	let score = 0;
	for (let i = 0; i < 4; i++) score += (rule.limit * value + i) % 7;
	return rule.name.length > 5 && rule.tags.includes(value) ? score : score + 0.5;
}

function checkRule(rule, round) {
	let total = 0;
	for (let value = 0; value < 10; value++) total += matchField(rule, value + round);
	return total;
}

function loadRules(round) {
	let total = 0;
	for (let i = 0; i < rules.length; i++) total += checkRule(rules[i], round);
	return total;
}

function descend(levels, round) {
	return levels ? descend(levels - 1, round) + 1 : loadRules(round);
}

function main() {
	let total = 0;
	for (let round = 0; round < 200; round++) total += depth ? descend(depth, round) : loadRules(round);
	globalThis.total = total;
	setImmediate(main);
}

main();
console.log('ready');
