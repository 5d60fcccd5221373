// All that is known of one box, in a tooltip.
"use strict";

const TOOLTIP_GAP = 14;
const LONGEST_TOOLTIP_NAME = 10000;

/** @typedef {[string, string, string]} Figure what it is, its value, and a remark */

/**
 * @param {string} title
 * @param {number} amount
 * @param {Side} side
 * @returns {Figure}
 */
function shareFigure(title, amount, side) {
	return [title, formatShare(amount / side.total), formatAmount(amount, side.unit)];
}

/**
 * @param {Comparison} comparison
 * @param {number[]} amounts
 * @returns {Figure[]}
 */
function comparedFigures(comparison, amounts) {
	const { sides } = comparison;
	const isChance = amounts.every(Boolean) && comparison.change(amounts) &&
		comparison.isNoise(amounts);
	return [
		shareFigure("Before", amounts[1], sides[1]),
		shareFigure("After", amounts[0], sides[0]),
		["Change", formatDifference(comparison, amounts),
			isChance ? "within sampling noise" : areAlike(sides) ? formatRatio(amounts) : ""],
	];
}

/**
 * @param {Box} box
 * @param {Scene} scene
 */
function figuresOf(box, { comparison, box: zoomed }) {
	const { reversed, sides: [side] } = box.merging;
	if (comparison)
		return comparedFigures(comparison, box.amounts);

	const figures = [shareFigure(reversed && box.depth === 1 ? "Self" : "Total", box.weight, side)];
	if (!reversed)
		figures.push(shareFigure("Self", box.selfAmount(), side));
	if (zoomed?.parent && box.depth > zoomed.depth)
		figures.push(["Of the zoom", formatShare(box.weight / zoomed.weight), ""]);
	return figures;
}

/** @param {Figure[]} figures */
function figureList(figures) {
	return element("dl", "figures", ...figures.flatMap(([what, value, remark]) =>
		[element("dt", "", what), element("dd", "", value), element("dd", "quiet", remark)]));
}

/**
 * A frame's name in full, and what kind of frame it is.
 * @param {Profile} profile
 * @param {number} frame
 */
function introduce(profile, frame) {
	const name = profile.names[frame];
	const { title, location } = splitName(name.slice(0, LONGEST_TOOLTIP_NAME));
	const explanation = EXPLANATIONS.get(name);
	const kind = [swatch(profile.colourOf(frame)), profile.languages[frame].title,
		profile.data.dependencies[frame] ? " library" : "", location && ` · ${location}`];
	return [element("h2", "", title), element("p", "quiet", ...explanation ? [explanation] : kind)];
}

/**
 * @param {Box} box
 * @param {Scene} scene
 */
function describeBox(box, scene) {
	return [...box.parent ? introduce(scene.profile, box.frame) : [element("h2", "", box.name)],
		figureList(figuresOf(box, scene))];
}

function hideTooltip() {
	byId("tooltip").hidden = true;
}

/**
 * Shows it beside a point, on the side where it fits.
 * @param {number} x
 * @param {number} y
 */
function showTooltipAt(x, y) {
	const tooltip = byId("tooltip");
	tooltip.hidden = false;
	const { offsetWidth: width, offsetHeight: height } = tooltip;
	const fitsBelow = y + TOOLTIP_GAP + height <= innerHeight;
	const left = Math.min(x + TOOLTIP_GAP, innerWidth - width - TOOLTIP_GAP);
	const top = fitsBelow ? y + TOOLTIP_GAP : y - TOOLTIP_GAP - height;
	tooltip.style.left = `${Math.max(0, left)}px`;
	tooltip.style.top = `${Math.max(0, top)}px`;
}
