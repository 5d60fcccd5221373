// Spins. On SIGUSR2 it prints the longest time for which it did not run since the last one, in ms.
let [last, longest] = [performance.now(), 0];

process.on('SIGUSR2', () => {
	console.log('pause', longest.toFixed(3));
	[last, longest] = [performance.now(), 0];
});

(function turn() {
	for (let i = 0; i < 1e5; i++) {
		const now = performance.now();

		longest = Math.max(longest, now - last);
		last = now;
	}
	setImmediate(turn);
})();
console.log('ready');
