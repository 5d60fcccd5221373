// The stacks that perfmap-flame wrote into the page, and sums over them.
"use strict";

/**
 * @typedef {object} Source one input file
 * @property {string} name
 * @property {string} unit
 * @property {string} weight what was weighed, in the words of the file's producer
 * @property {number} skipped lines that were not stacks
 */

/**
 * @typedef {object} Embedded
 * @property {string} title
 * @property {Source[]} sources the profile and, in a comparison, the one before it
 * @property {string[]} names sorted; a frame is an index into them
 * @property {number} stackCount
 * @property {number} frameCount
 * @property {number[]} stacks for each: how many frames it shares with the previous one, how many
 *	follow, those frames, and a count for each source
 */

/** @typedef {Source & {counts: Float64Array, total: number}} Side a source, with a count a stack */

/** @typedef {{self: Float64Array, total: Float64Array}} FunctionSums both by frame */

class Profile {
	/** @param {Embedded} data */
	constructor(data) {
		this.title = data.title;
		this.names = data.names;
		this.languages = data.names.map(languageOf);
		/** The frames of all stacks, root first; stack i is from starts[i] to starts[i + 1]. */
		this.frames = new Int32Array(data.frameCount);
		this.starts = new Int32Array(data.stackCount + 1);
		this.stacks = Array.from({ length: data.stackCount }, (_, stack) => stack);
		/** @type {Side[]} */
		this.sides = data.sources.map(source =>
			({ ...source, counts: new Float64Array(data.stackCount), total: 0 }));
		this.compares = this.sides.length > 1;
		this.unpack(data.stacks);
	}

	/** @param {number[]} packed */
	unpack(packed) {
		const { frames, starts } = this;
		let next = 0;
		for (const stack of this.stacks) {
			let end = starts[stack];
			const shared = packed[next++];
			if (shared)
				frames.copyWithin(end, starts[stack - 1], starts[stack - 1] + shared);
			end += shared;
			for (let fresh = packed[next++]; fresh > 0; fresh--)
				frames[end++] = packed[next++];
			starts[stack + 1] = end;
			for (const side of this.sides)
				side.total += side.counts[stack] = packed[next++];
		}
	}

	/**
	 * The same stacks and counts with only their JS and Lua frames, and their leaves so that
	 * self shares stay true. A stack that has neither language stays whole.
	 * @returns {Profile}
	 */
	condensed() {
		const scripted = this.languages.map(isScript);
		const frames = new Int32Array(this.frames.length);
		const starts = new Int32Array(this.starts.length);
		let end = 0;
		for (const stack of this.stacks) {
			const whole = this.framesOf(stack);
			const keepsAll = !whole.some(frame => scripted[frame]);
			for (let depth = 0; depth < whole.length; depth++) {
				if (keepsAll || scripted[whole[depth]] || depth === whole.length - 1)
					frames[end++] = whole[depth];
			}
			starts[stack + 1] = end;
		}
		return Object.assign(Object.create(Profile.prototype), this, { frames, starts });
	}

	/** @param {number} stack */
	framesOf(stack) {
		return this.frames.subarray(this.starts[stack], this.starts[stack + 1]);
	}

	/** @param {number} stack */
	depthOf(stack) {
		return this.starts[stack + 1] - this.starts[stack];
	}

	/** @param {number} stack */
	leafOf(stack) {
		return this.frames[this.starts[stack + 1] - 1];
	}

	/**
	 * The stacks that hold a marked frame, each once however many it holds.
	 * @param {number[]} stacks
	 * @param {Uint8Array} marks by frame
	 */
	holding(stacks, marks) {
		const { frames, starts } = this;
		return stacks.filter(stack => {
			for (let at = starts[stack]; at < starts[stack + 1]; at++) {
				if (marks[frames[at]])
					return true;
			}
			return false;
		});
	}

	/**
	 * @param {number[]} stacks
	 * @param {Side} side
	 * @returns {FunctionSums}
	 */
	sumFunctions(stacks, side) {
		const { frames, starts } = this;
		const self = new Float64Array(this.names.length);
		const total = new Float64Array(this.names.length);
		// A function that recurses counts once in a stack.
		const lastSeenIn = new Int32Array(this.names.length).fill(-1);
		for (const stack of stacks) {
			const count = side.counts[stack];
			self[this.leafOf(stack)] += count;
			for (let at = starts[stack]; at < starts[stack + 1]; at++) {
				const frame = frames[at];
				if (lastSeenIn[frame] !== stack)
					total[frame] += count;
				lastSeenIn[frame] = stack;
			}
		}
		return { self, total };
	}
}

/**
 * @param {number[]} stacks
 * @param {Side} side
 */
function sumStacks(stacks, side) {
	let sum = 0;
	for (const stack of stacks)
		sum += side.counts[stack];
	return sum;
}
