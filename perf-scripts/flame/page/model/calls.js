// One function's callers, callees and lines, each summed over all the places where it stands.
"use strict";

/**
 * @typedef {object} Call
 * @property {number} frame the other function, or ROOT_FRAME where there is no caller
 * @property {boolean} awaits whether the caller is suspended in an await, and not on the stack
 * @property {number[]} amounts for each side
 */

/**
 * @param {Profile} profile
 * @param {CallTree} tree
 * @param {Float64Array[]} weights for each side
 * @param {number} frame
 * @returns {{callers: Call[], callees: Call[]}}
 */
function findCalls(profile, tree, weights, frame) {
	const { frames, parents } = tree;
	const isAwait = (/** @type {number} */ node) => profile.names[frames[node]] === AWAIT;
	const callerOf = (/** @type {number} */ node) =>
		isAwait(parents[node]) ? parents[parents[node]] : parents[node];
	/** @type {(callees: number[], other: (callee: number) => number) => Call[]} */
	const sumCalls = (callees, other) => tree
		.sumBy(weights, callees, node => 2 * frames[other(node)] + Number(isAwait(parents[node])))
		.map(([key, amounts]) => ({ frame: key >> 1, awaits: Boolean(key & 1), amounts }));

	const nodes = tree.marked(profile.markFrames(other => other === frame));
	const called = nodes.flatMap(node => tree.childrenOf(node))
		.flatMap(node => isAwait(node) ? tree.childrenOf(node) : node).sort((a, b) => a - b);
	return { callers: sumCalls(nodes, callerOf), callees: sumCalls(called, node => node) };
}

/**
 * The time on each line, with that of the calls made from it.
 * @param {Profile} profile
 * @param {Float64Array} weights of the tree `lines`
 * @param {number} frame
 * @returns {Map<number, number>} heaviest first
 */
function findLines(profile, weights, frame) {
	const { sites } = profile.data, tree = profile.tree("lines");
	const nodes = tree.marked(markAll(sites.length / 2, site => sites[2 * site] === frame));
	return new Map(tree.sumBy([weights], nodes, node => sites[2 * tree.frames[node] + 1])
		.map(([line, [amount]]) => [line, amount]));
}
