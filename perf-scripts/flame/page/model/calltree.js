// The stacks of one view, merged from the root. Nodes are numbered in preorder, so the descendants
// of a node are the numbers up to its end, and every sum is one pass over flat arrays.
"use strict";

const ROOT_FRAME = -1;

/**
 * @typedef {object} PackedTree
 * @property {number} nodeCount without the root
 * @property {number[]} stacks sorted; for each: how many frames it shares with the previous one,
 *	how many follow, those frames, and the stack's number
 */

class CallTree {
	/**
	 * @param {PackedTree} packed
	 * @param {number} stackCount
	 */
	constructor({ nodeCount, stacks }, stackCount) {
		const frames = this.frames = new Int32Array(nodeCount + 1).fill(ROOT_FRAME);
		const parents = this.parents = new Int32Array(nodeCount + 1);
		const ends = this.ends = new Int32Array(nodeCount + 1);
		/** By stack, the node at which it ends. */
		this.leaves = new Int32Array(stackCount);
		/** By stack, the node that has its self time. */
		this.owners = this.leaves;
		this.depths = new Int32Array(stackCount);

		let node = 0, depth = 0, made = 1;
		for (let at = 0; at < stacks.length;) {
			for (const shared = stacks[at++]; depth > shared; depth--, node = parents[node])
				ends[node] = made;
			for (let fresh = stacks[at++]; fresh > 0; fresh--, depth++) {
				frames[made] = stacks[at++];
				parents[made] = node;
				node = made++;
			}
			this.leaves[stacks[at]] = node;
			this.depths[stacks[at++]] = depth;
		}
		for (; depth >= 0; depth--, node = parents[node])
			ends[node] = made;
	}

	/**
	 * The weight of each node, callees included.
	 * @param {Float64Array} counts by stack
	 */
	weigh(counts) {
		const { parents, leaves } = this;
		const weights = new Float64Array(parents.length);
		for (let stack = 0; stack < leaves.length; stack++)
			weights[leaves[stack]] += counts[stack];
		for (let node = parents.length - 1; node > 0; node--)
			weights[parents[node]] += weights[node];
		return weights;
	}

	/**
	 * Sums by a key of the nodes. A stack counts once for a key, however often it recurses.
	 * @param {Float64Array} weights by node
	 * @param {number} keyCount
	 * @param {(node: number) => number} keyOf negative for a node that has none
	 */
	sumBy(weights, keyCount, keyOf) {
		const { ends } = this;
		const sums = new Float64Array(keyCount);
		const countedUpTo = new Int32Array(keyCount);
		for (let node = 1; node < ends.length; node = weights[node] ? node + 1 : ends[node]) {
			const key = keyOf(node);
			if (key >= 0 && node >= countedUpTo[key]) {
				sums[key] += weights[node];
				countedUpTo[key] = ends[node];
			}
		}
		return sums;
	}

	/**
	 * The marked nodes that have no marked caller.
	 * @param {Uint8Array} marks by frame
	 */
	outermost(marks) {
		const { frames, ends } = this;
		const nodes = [];
		for (let node = 1; node < ends.length; node = marks[frames[node]] ? ends[node] : node + 1) {
			if (marks[frames[node]])
				nodes.push(node);
		}
		return nodes;
	}

	/**
	 * Marks the stacks that pass through any of the nodes.
	 * @param {number[]} nodes
	 */
	through(nodes) {
		const { leaves, ends } = this;
		const inside = new Uint8Array(ends.length);
		for (const node of nodes)
			inside.fill(1, node, ends[node]);
		return markAll(leaves.length, stack => inside[leaves[stack]]);
	}

	/**
	 * Marks the stacks that start with these frames, or that end with them.
	 * @param {number[]} path from the root, or from the leaf if reversed
	 * @param {boolean} reversed
	 */
	along(path, reversed) {
		const { frames, parents, leaves } = this;
		if (!reversed)
			return this.through([this.find(path)].filter(node => node >= 0));
		return markAll(leaves.length, stack => {
			let depth = 0;
			for (let node = leaves[stack]; node && frames[node] === path[depth]; depth++)
				node = parents[node];
			return depth === path.length;
		});
	}

	/** @param {number} node */
	childrenOf(node) {
		const children = [];
		for (let child = node + 1; child < this.ends[node]; child = this.ends[child])
			children.push(child);
		return children;
	}

	/**
	 * @param {number[]} path frames from the root
	 * @returns {number} a node, or -1
	 */
	find(path) {
		return path.reduce((node, frame) => node < 0 ? node :
			this.childrenOf(node).find(child => this.frames[child] === frame) ?? -1, 0);
	}

	/** @param {number} node */
	pathTo(node) {
		const path = [];
		for (; node; node = this.parents[node])
			path.push(this.frames[node]);
		return path.reverse();
	}
}

/**
 * @param {number} count of frames or of stacks
 * @param {(index: number) => boolean | number} wanted
 */
function markAll(count, wanted) {
	const marks = new Uint8Array(count);
	for (let index = 0; index < count; index++)
		marks[index] = wanted(index) ? 1 : 0;
	return marks;
}

/**
 * @param {Float64Array} counts by stack
 * @param {number} keyCount
 * @param {(stack: number) => number} keyOf negative for a stack that has none
 */
function sumStacksBy(counts, keyCount, keyOf) {
	const sums = new Float64Array(keyCount);
	for (let stack = 0; stack < counts.length; stack++) {
		const key = counts[stack] ? keyOf(stack) : -1;
		if (key >= 0)
			sums[key] += counts[stack];
	}
	return sums;
}

/**
 * @param {Float64Array} counts by stack
 * @param {Uint8Array} [marks] of the stacks to count, if not all
 */
function sumStacks(counts, marks) {
	let sum = 0;
	for (let stack = 0; stack < counts.length; stack++)
		sum += !marks || marks[stack] ? counts[stack] : 0;
	return sum;
}
