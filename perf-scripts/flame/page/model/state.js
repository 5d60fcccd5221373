// All that the reader has chosen. It is kept in the URL's fragment, so that it survives Back, a
// reload and being passed on.
"use strict";

/**
 * A box, in the view and direction in which it was clicked. In any other it selects its stacks.
 * @typedef {{view: View, reversed: boolean, path: number[]}} Zoom
 */

/**
 * @typedef {object} State
 * @property {View} frames
 * @property {boolean} reverse
 * @property {boolean} before whether the earlier profile gives the widths
 * @property {boolean} counts whether a comparison is of counts, and not of shares
 * @property {boolean} idle whether waits outside any JS or Lua are shown
 * @property {boolean} table
 * @property {boolean} total whether the table is sorted by total, and not by self
 * @property {string} search
 * @property {string} language the colour of the one that is highlighted
 * @property {string} pick the name of the chosen function
 * @property {Zoom[]} zoom at most one for each view and direction
 * @property {number[]} threads none stands for all
 * @property {Period | null} time the part of the recording that counts
 * @property {Period | null} axis the part that the timeline shows
 */

/**
 * @param {Profile} profile
 * @returns {State}
 */
function initialState(profile) {
	return {
		frames: profile.hasScript ? profile.data.opens : "all", reverse: false, before: false,
		counts: countsCompareBetter(profile), idle: false, table: true, total: false,
		search: "", language: "", pick: "", zoom: [], threads: [], time: null, axis: null,
	};
}

/**
 * @param {State[keyof State] | Zoom | number} value
 * @returns {string}
 */
function encodeValue(value) {
	if (Array.isArray(value))
		return value.map(encodeValue).join("_");
	if (value && typeof value === "object")
		return [value.view, value.reversed ? "leaf" : "root", ...value.path].join(".");
	return String(value ?? "");
}

/**
 * Only what differs from the initial state is written.
 * @param {State} state
 * @param {State} initial
 */
function encodeState(state, initial) {
	const keys = /** @type {(keyof State)[]} */ (Object.keys(initial));
	return String(new URLSearchParams(keys
		.filter(key => encodeValue(state[key]) !== encodeValue(initial[key]))
		.map(key => [key, encodeValue(state[key])])));
}

/**
 * The fragment may be mistyped, or meant for an earlier page of the same name. Whatever does not
 * fit this profile is ignored.
 * @param {string} fragment
 * @param {State} initial
 * @param {Profile} profile
 * @returns {State}
 */
function decodeState(fragment, initial, profile) {
	const fields = new URLSearchParams(fragment);
	const text = (/** @type {string} */ key) => fields.get(key) ?? "";
	const list = (/** @type {string} */ key) => text(key).split("_").filter(Boolean);
	const flag = (/** @type {keyof State} */ key) =>
		(fields.get(key) ?? `${initial[key]}`) === "true";
	const viewOf = (/** @type {string} */ word) =>
		VIEWS.find(view => view === word && profile.data.trees[view]);

	/** @type {(key: string) => Period | null} */
	function period(key) {
		const [from, to] = list(key).map(Number);
		return profile.recording && from < to && isFinite(to - from) ? [from, to] : null;
	}

	/** @type {(word: string) => Zoom[]} */
	function zoomOf(word) {
		const [name, end, ...frames] = word.split(".");
		const view = viewOf(name), reversed = end === "leaf", path = frames.map(Number);
		const exists = view && path.length && profile.tree(view).along(path, reversed).includes(1);
		return exists ? [{ view, reversed, path }] : [];
	}

	return {
		frames: viewOf(text("frames")) ?? initial.frames,
		reverse: flag("reverse"), idle: flag("idle"), table: flag("table"), total: flag("total"),
		before: flag("before") && profile.compares,
		counts: flag("counts") && profile.compares && areAlike(profile.sides),
		search: text("search"), language: text("language"), pick: text("pick"),
		zoom: list("zoom").flatMap(zoomOf),
		threads: list("threads").map(Number).filter(index => profile.recording?.threads[index]),
		time: period("time"), axis: period("axis"),
	};
}
