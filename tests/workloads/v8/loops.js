function one(h) {
	for (let i = 0; i < 500; i++) h = (Math.imul(h, 31) + i) | 0;
	return h;
}
function two(h) {
	for (let i = 0; i < 1000; i++) h = (Math.imul(h, 31) + i) | 0;
	return h;
}
function four(h) {
	for (let i = 0; i < 2000; i++) h = (Math.imul(h, 31) + i) | 0;
	return h;
}
const viaTwo = (h) => two(h ^ 2);
const inner = (h) => four(h ^ 4);
const viaFour = (h) => inner(h ^ 3);
function mix(h) {
	h = one(h);
	h = viaTwo(h);
	return viaFour(h);
}
module.exports = [mix, one, two, four, viaTwo, inner, viaFour];
