// One function's callers, callees and lines, each summed over all the places where it stands.
"use strict";

/**
 * @typedef {object} Call
 * @property {number} frame the other function
 * @property {boolean} awaits whether the caller is suspended in an await, and not on the stack
 * @property {number[]} amounts for each side
 */

/**
 * The keys that have a sum on any side, heaviest first.
 * @param {Float64Array[]} sums for each side
 */
function heaviestKeys(sums) {
	const weight = (/** @type {number} */ key) => sums.reduce((sum, each) => sum + each[key], 0);
	return [...sums[0].keys()].filter(weight).sort((a, b) => weight(b) - weight(a));
}

/**
 * @param {Profile} profile
 * @param {CallTree} tree
 * @param {Float64Array[]} weights by node, for each side
 * @param {number} frame
 * @param {"callers" | "callees"} wanted
 * @returns {Call[]}
 */
function findCalls(profile, tree, weights, frame, wanted) {
	const { frames, parents } = tree;
	const awaitFrame = profile.names.includes(AWAIT) ? profile.names.indexOf(AWAIT) : NaN;
	const sums = weights.map(ofSide => tree.sumBy(ofSide, 2 * profile.names.length, node => {
		const awaits = frames[parents[node]] === awaitFrame;
		const callee = frames[node];
		const caller = frames[awaits ? parents[parents[node]] : parents[node]];
		if (callee === awaitFrame || frame !== (wanted === "callers" ? callee : caller))
			return -1;
		return 2 * (wanted === "callers" ? caller : callee) + Number(awaits);
	}));
	return heaviestKeys(sums).map(key =>
		({ frame: key >> 1, awaits: key % 2 === 1, amounts: sums.map(each => each[key]) }));
}

/**
 * The time on each line, with that of the calls made from it.
 * @param {Profile} profile
 * @param {Float64Array} weights by node of the tree `lines`
 * @param {number} frame
 * @returns {Map<number, number>} heaviest first
 */
function findLines(profile, weights, frame) {
	const { sites } = profile.data, tree = profile.tree("lines");
	const sums = tree.sumBy(weights, sites.length / 2, node =>
		sites[2 * tree.frames[node]] === frame ? tree.frames[node] : -1);
	return new Map(heaviestKeys([sums]).map(site => [sites[2 * site + 1], sums[site]]));
}
