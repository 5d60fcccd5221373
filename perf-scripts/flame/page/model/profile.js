// What perfmap-flame wrote into the page.
"use strict";

/** @typedef {"all" | "script" | "app"} View */

/** @type {View[]} */
const VIEWS = ["all", "script", "app"];

/**
 * @typedef {object} Source one input
 * @property {string} name
 * @property {number} more how many inputs followed the one of that name
 * @property {boolean} partial whether some of a recording could not be read
 * @property {string} unit
 * @property {string} weight what was weighed, in the words of the input's producer
 * @property {number} grain the weight of a sample, or 0 if that varies or is unknown
 * @property {number} skipped lines that were not stacks
 */

/**
 * @typedef {object} Listing source text around the sampled lines of one function
 * @property {number} frame
 * @property {boolean} changed whether the file is newer than the recording
 * @property {[number, string][]} lines
 */

/**
 * @typedef {object} Embedded
 * @property {string} title
 * @property {View} opens
 * @property {(Source & {counts: number[]})[]} sources in a comparison, the earlier one is second
 * @property {number} moved functions that were paired although their line changed
 * @property {string[]} names sorted; a frame is an index into them
 * @property {number[]} dependencies by frame: 1 for a script of the runtime or of a package
 * @property {number} stackCount
 * @property {Partial<Record<View | "lines", PackedTree>>} trees only `all` if there is no script
 * @property {number[]} sites for each frame of the tree `lines`: a function's frame, and a line
 * @property {Listing[]} listings
 * @property {PackedRecording | null} recording
 */

/**
 * A source with a count for each stack. Shares are of `total`, which a zoom leaves as it is.
 * @typedef {Source & {counts: Float64Array, total: number}} Side
 */

class Profile {
	/** @param {Embedded} data */
	constructor(data) {
		// Without dependencies the app is all the script, and is not written twice.
		data.trees.app ??= data.trees.script;
		this.data = data;
		this.names = data.names;
		this.languages = data.names.map(languageOf);
		this.sides =
			data.sources.map(source => withCounts(source, new Float64Array(source.counts)));
		this.compares = this.sides.length > 1;
		this.hasScript = Boolean(data.trees.script);
		this.isOffCpu = this.sides.every(side => /^off-cpu\b/.test(side.weight));
		this.recording = data.recording && new Recording(data.recording, this.isOffCpu);
		/** @type {Map<string, CallTree>} */
		this.trees = new Map();
		this.waits = this.isOffCpu ? new Waits(this) : null;
	}

	/**
	 * A tree is unpacked when it is first needed: that of all frames is by far the largest.
	 * @param {View | "lines"} view
	 */
	tree(view) {
		const { trees, stackCount } = this.data;
		let tree = this.trees.get(view);
		if (!tree) {
			tree = new CallTree(trees[view] ?? { nodeCount: 0, stacks: "" }, stackCount);
			if (this.isOffCpu && view !== "lines")
				tree.owners = lastUserNodes(tree, this.languages);
			this.trees.set(view, tree);
		}
		return tree;
	}

	/**
	 * The colour of its language, which is paler for a library.
	 * @param {number} frame
	 */
	colourOf(frame) {
		const language = this.languages[frame];
		if (isScript(language) && this.data.dependencies[frame])
			return `${language.colour}-library`;
		return isMarker(this.names[frame]) ? "marker" : language.colour;
	}

	/** @param {(frame: number) => boolean} wanted */
	markFrames(wanted) {
		return markAll(this.names.length, wanted);
	}

	/**
	 * @param {CallTree} tree
	 * @param {Side} side
	 */
	sumSelf({ frames, owners }, side) {
		return sumStacksBy(side.counts, this.names.length, stack => frames[owners[stack]]);
	}

	/**
	 * By stack, the index in LANGUAGES of the frame that has its self time.
	 * @param {CallTree} tree
	 */
	selfLanguages({ frames, owners }) {
		const indices = this.languages.map(language => LANGUAGES.indexOf(language));
		return owners.map(node => indices[frames[node]]);
	}
}

/**
 * @param {Source} source
 * @param {Float64Array} counts
 * @returns {Side}
 */
function withCounts(source, counts) {
	return { ...source, counts, total: sumStacks(counts) };
}

/**
 * @param {Side[]} sides
 * @param {Uint8Array} marks of the stacks that keep their counts
 * @returns {Side[]}
 */
function keepStacks(sides, marks) {
	return sides.map(side =>
		({ ...side, counts: side.counts.map((count, stack) => count * marks[stack]) }));
}
