// The stacks of one view, merged from the root. Nodes are numbered in preorder, so the descendants
// of a node are the numbers up to its end, and its stacks are neighbours once they are sorted. Its
// weight is thus the difference of two running totals, and narrowing need not visit the nodes.
"use strict";

const ROOT_FRAME = -1;

/**
 * @typedef {object} PackedTree
 * @property {number} nodeCount without the root
 * @property {string} stacks sorted, as Digits; for each: how many frames it shares with the previous
 *	one, how many follow, those frames, and the stack's number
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
		/** By node, the place in `sorted` of its first stack. */
		const firsts = this.firsts = new Int32Array(nodeCount + 2).fill(stackCount, nodeCount + 1);
		this.sorted = new Int32Array(stackCount);
		/** By stack, the node at which it ends. */
		this.leaves = new Int32Array(stackCount);
		/** By stack, the node that has its self time. */
		this.owners = this.leaves;
		this.depths = new Int32Array(stackCount);

		const digits = new Digits(stacks);
		let node = 0, depth = 0, made = 1;
		for (let place = 0; digits.at < stacks.length; place++) {
			for (const shared = digits.next(); depth > shared; depth--, node = parents[node])
				ends[node] = made;
			for (let fresh = digits.next(); fresh > 0; fresh--, depth++) {
				frames[made] = digits.next();
				parents[made] = node;
				firsts[made] = place;
				node = made++;
			}
			const stack = this.sorted[place] = digits.next();
			this.leaves[stack] = node;
			this.depths[stack] = depth;
		}
		for (; depth >= 0; depth--, node = parents[node])
			ends[node] = made;
	}

	/**
	 * The running totals from which weightOf() works.
	 * @param {Float64Array} counts by stack
	 */
	weigh(counts) {
		const { sorted } = this;
		const weights = new Float64Array(sorted.length + 1);
		for (let place = 0; place < sorted.length; place++)
			weights[place + 1] = weights[place] + counts[sorted[place]];
		return weights;
	}

	/**
	 * With its callees.
	 * @param {Float64Array} weights
	 * @param {number} node
	 */
	weightOf(weights, node) {
		return weights[this.firsts[this.ends[node]]] - weights[this.firsts[node]];
	}

	/**
	 * The total of each frame. A stack counts once for it, however often it recurses.
	 * @param {Float64Array} weights
	 * @param {number} frameCount
	 */
	sumFrames(weights, frameCount) {
		const { frames, ends } = this;
		const sums = new Float64Array(frameCount), countedUpTo = new Int32Array(frameCount);
		for (let node = 1; node < ends.length;) {
			const frame = frames[node], weight = this.weightOf(weights, node);
			if (weight && node >= countedUpTo[frame]) {
				sums[frame] += weight;
				countedUpTo[frame] = ends[node];
			}
			node = weight ? node + 1 : ends[node];
		}
		return sums;
	}

	/**
	 * The same for any key of a few nodes.
	 * @param {Float64Array[]} weights for each side
	 * @param {number[]} nodes in order
	 * @param {(node: number) => number} keyOf
	 * @returns {[number, number[]][]} each key that has weight, with its sums; heaviest first
	 */
	sumBy(weights, nodes, keyOf) {
		/** @type {Map<number, {sums: number[], countedUpTo: number}>} */
		const keys = new Map();
		for (const node of nodes) {
			const key = keyOf(node), known = keys.get(key);
			const amounts = weights.map(ofSide => this.weightOf(ofSide, node));
			if (node >= (known?.countedUpTo ?? 0) && amounts.some(Boolean)) {
				const sums = amounts.map((amount, side) => amount + (known?.sums[side] ?? 0));
				keys.set(key, { sums, countedUpTo: this.ends[node] });
			}
		}
		const weight = (/** @type {number[]} */ sums) => sums.reduce((a, b) => a + b);
		return [...keys].sort((a, b) => weight(b[1].sums) - weight(a[1].sums) || a[0] - b[0])
			.map(([key, { sums }]) => [key, sums]);
	}

	/** @param {Uint8Array} marks by frame */
	marked(marks) {
		const { frames } = this, nodes = [];
		for (let node = 1; node < frames.length; node++) {
			if (marks[frames[node]])
				nodes.push(node);
		}
		return nodes;
	}

	/**
	 * The marked nodes that have no marked caller.
	 * @param {Uint8Array} marks by frame
	 */
	outermost(marks) {
		let end = 0;
		return this.marked(marks).filter(node => node >= end && (end = this.ends[node]));
	}

	/**
	 * Marks the stacks that pass through any of the nodes.
	 * @param {number[]} nodes
	 */
	through(nodes) {
		const { sorted, firsts, ends } = this;
		const marks = new Uint8Array(sorted.length);
		for (const node of nodes) {
			for (let place = firsts[node]; place < firsts[ends[node]]; place++)
				marks[sorted[place]] = 1;
		}
		return marks;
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
