// What a state selects of the profile. Each step is computed again only when its inputs change.
"use strict";

/** Remembers, for each name, the last result and what it was computed from. */
class Memo {
	/** @type {Map<string, {inputs: unknown[], result: any}>} */
	known = new Map();

	/**
	 * @template T
	 * @param {string} name
	 * @param {unknown[]} inputs
	 * @param {() => T} compute
	 * @returns {T}
	 */
	get(name, inputs, compute) {
		let last = this.known.get(name);
		if (!last?.inputs.every((input, index) => input === inputs[index]))
			this.known.set(name, last = { inputs, result: compute() });
		return last.result;
	}
}

/**
 * The stacks are narrowed in three steps. `selected` has the chosen time and threads, and its total
 * is what all shares are of. `shown` lacks the idle waits. `zoomed` has what is under the zoom.
 */
class Scene {
	/**
	 * @param {Profile} profile
	 * @param {State} state
	 * @param {Memo} memo
	 */
	constructor(profile, state, memo) {
		this.profile = profile;
		this.state = state;
		this.memo = memo;
		this.tree = profile.tree(state.frames);
		this.side = Number(state.before);
		this.picked = profile.names.indexOf(state.pick);
		this.isNarrowed = Boolean(state.time || state.threads.length);
		/** The zoom that is a box of this graph. */
		this.ownZoom = state.zoom.find(({ view, reversed }) =>
			view === state.frames && reversed === state.reverse);
		this.otherZooms = state.zoom.filter(zoom => zoom !== this.ownZoom);
	}

	get selected() {
		const { profile: { recording, sides, data }, state: { time, threads } } = this;
		return this.memo.get("selected", [time, threads], () => !recording || !this.isNarrowed ?
			sides : [withCounts(sides[0], recording.count(data.stackCount, time, threads))]);
	}

	/** The stacks that are not idle, if the others are hidden. */
	get held() {
		return this.state.idle ? null : this.profile.waits?.held ?? null;
	}

	get shown() {
		const { selected, held } = this;
		return this.memo.get("shown", [selected, held], () =>
			held ? keepStacks(selected, held) : selected);
	}

	/** @param {Zoom} zoom */
	stacksOf(zoom) {
		return this.memo.get(`zoom ${zoom.view} ${zoom.reversed}`, [zoom], () =>
			this.profile.tree(zoom.view).along(zoom.path, zoom.reversed));
	}

	/** @param {Zoom[]} zooms */
	within(zooms) {
		return zooms.reduce((sides, zoom) => keepStacks(sides, this.stacksOf(zoom)), this.shown);
	}

	get zoomed() {
		return this.memo.get("zoomed", [this.shown, this.state.zoom], () =>
			this.within(this.state.zoom));
	}

	/**
	 * What the view's tree needs to weigh its nodes.
	 * @param {Side[]} sides
	 */
	weigh(sides) {
		const { tree } = this;
		const name = sides === this.shown ? "weights" : "zoomed weights";
		return this.memo.get(name, [tree, sides], () => sides.map(side => tree.weigh(side.counts)));
	}

	/**
	 * Sums by frame, for each side.
	 * @param {Side[]} sides
	 */
	functions(sides) {
		const { profile, tree } = this;
		return this.memo.get(sides === this.shown ? "sums" : "zoomed sums", [tree, sides], () => ({
			self: sides.map(side => profile.sumSelf(tree, side)),
			total: this.weigh(sides).map(weights => tree.sumFrames(weights, profile.names.length)),
			waitsOf: profile.waits?.byFunction(tree, sides[0]),
		}));
	}

	get lineWeights() {
		return this.memo.get("lines", [this.shown], () =>
			this.profile.tree("lines").weigh(this.shown[0].counts));
	}

	get selfLanguages() {
		return this.memo.get("languages", [this.tree], () => this.profile.selfLanguages(this.tree));
	}

	get root() {
		const { profile, tree, shown, side, otherZooms, state: { reverse: reversed } } = this;
		return this.memo.get("root", [tree, shown, side, reversed, encodeValue(otherZooms)], () => {
			const sides = this.within(otherZooms);
			const rootName = otherZooms.length ? "all under the zoom" : "all";
			const merging = { profile, tree, reversed, sides, side, rootName };
			return reversed ? mergeFromLeaves(merging) : mergeFromRoot(merging, this.weigh(sides));
		});
	}

	/** The box that takes the whole width; none if it has no samples here. */
	get box() {
		const { root, ownZoom } = this;
		return this.memo.get("box", [root, ownZoom], () =>
			root.weight ? root.descend(ownZoom?.path ?? []) : undefined);
	}

	/** The depth of the deepest box under it. */
	get depth() {
		const { counts } = this.zoomed[this.side];
		const { depths } = this.tree;
		let deepest = 0;
		for (let stack = 0; stack < depths.length; stack++)
			deepest = counts[stack] ? Math.max(deepest, depths[stack]) : deepest;
		return deepest;
	}

	get comparison() {
		const { profile: { compares, sides }, state: { counts } } = this;
		return this.memo.get("comparison", [counts], () =>
			compares ? new Comparison(sides, counts) : null);
	}

	/** Those of the search, or else of the highlighted language. */
	get matches() {
		const { profile, tree, state: { search, language } } = this;
		return this.memo.get("matches", [tree, search, language], () => {
			if (search) {
				return new Matches(markMatches(profile, search), tree,
					profile.hasScript ? [profile.tree("all"), profile.tree("script")] : []);
			}
			const frames = profile.markFrames(frame => profile.languages[frame].colour === language);
			return language ? new Matches(frames, tree, []) : null;
		});
	}

	/** What stands out in the graph and the timeline: the chosen function, or else the matches. */
	get highlight() {
		const { profile, tree, picked } = this;
		return picked < 0 ? this.matches : this.memo.get("pick", [tree, picked], () =>
			new Matches(profile.markFrames(frame => frame === picked), tree, []));
	}

	/** The nodes through which the reader can step, heaviest first, and the one that is zoomed. */
	get tour() {
		const matches = this.matches ?? this.highlight, weights = this.weigh(this.shown)[this.side];
		const weight = (/** @type {number} */ node) => this.tree.weightOf(weights, node);
		const nodes = this.memo.get("tour", [matches, weights], () =>
			(matches?.nodes ?? []).filter(weight).sort((a, b) => weight(b) - weight(a)));
		const zoom =
			this.state.zoom.find(({ view, reversed }) => view === this.state.frames && !reversed);
		return { nodes, position: zoom ? nodes.indexOf(this.tree.find(zoom.path)) : -1 };
	}
}
