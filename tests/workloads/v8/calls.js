// Calls of many kinds, each on a line of its own, after text that is not ASCII: é € 😀
class Cart {
	constructor(probe) {
		this.probe = probe;
		this.first = leaf(probe, 1);
	}
	get total() {
		const wide = 70000 + this.first;

		return leaf(this.probe, wide);
	}
}
function leaf(probe, n) {
	if (n > 1000)
		return probe(n) + 1;
	return n +
		probe(n);
}
const helpers = {};
helpers.inferred = function (probe) {
	return leaf(
		probe,
		2,
	);
};
function countDown(probe, depth) {
	if (depth === 0) return leaf(probe, 0);
	return countDown(probe, depth - 1) + 1;
}
function entry(probe) {
	const cart = new Cart(probe);
	let sum = cart.total;

	for (let i = 0; i < 2; i++)
		sum += helpers.inferred(probe);
	try {
		sum += countDown(probe, 2);
	} finally {
		sum += probe(sum);
	}
	return sum;
}
module.exports = [entry, Cart, Object.getOwnPropertyDescriptor(Cart.prototype, 'total').get, leaf, helpers.inferred, countDown];
