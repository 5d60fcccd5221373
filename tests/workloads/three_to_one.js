// Two hot functions that do the same work, one three times as much of it as the other.
'use strict';

function heavy(turns) {
	let x = 1;

	for (let i = 0; i < turns; i++) x = (x * 31 + i) % 1000003;
	return x;
}

function light(turns) {
	let x = 2;

	for (let i = 0; i < turns; i++) x = (x * 31 + i) % 1000003;
	return x;
}

// Through a proxy neither can be inlined into its caller.
const [callHeavy, callLight] = [heavy, light].map((work) => new Proxy(work, {}));
let rounds = 0;

(function round() {
	callHeavy(300000);
	callLight(100000);
	if (++rounds === 30) console.log('ready');
	setImmediate(round);
})();
