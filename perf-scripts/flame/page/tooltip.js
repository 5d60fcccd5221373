// All that is known of one box.
"use strict";

const TOOLTIP_GAP = 14;
const LONGEST_TOOLTIP_NAME = 10000;

/** @typedef {[string, string, string]} Figure what it is, its value, and a remark */

/**
 * @param {string} title
 * @param {number[]} stacks
 * @param {Side} side
 * @returns {Figure}
 */
function shareFigure(title, stacks, side) {
	const amount = sumStacks(stacks, side);
	return [title, formatShare(amount / side.total), formatAmount(amount, side.unit)];
}

/**
 * @param {Box} box
 * @returns {Figure[]}
 */
function comparedFigures(box) {
	const { sides } = box.merging.profile;
	const amounts = sides.map(side => sumStacks(box.stacks, side));
	const change = changeOfShare(sides, amounts);
	const remark = !amounts[1] ? "new" : !amounts[0] ? "gone" :
		change && isNoise(sides, amounts) ? "within sampling noise" : "";
	return [
		shareFigure("Before", box.stacks, sides[1]),
		shareFigure("After", box.stacks, sides[0]),
		["Change", formatChange(change), remark],
	];
}

/**
 * @param {Box} box
 * @param {Box} zoomed
 */
function figuresOf(box, zoomed) {
	const { profile, reversed, side } = box.merging;
	if (profile.compares)
		return comparedFigures(box);

	const figures = [shareFigure(reversed && box.depth === 1 ? "Self" : "Total", box.stacks, side)];
	if (!reversed)
		figures.push(shareFigure("Self", box.endingStacks(), side));
	if (zoomed.parent && box.depth > zoomed.depth)
		figures.push(["Of the zoom", formatShare(box.weight / zoomed.weight), ""]);
	return figures;
}

/**
 * @param {Box} box
 * @param {Box} zoomed
 */
function fillTooltip(box, zoomed) {
	const { title, location } = splitName(box.name.slice(0, LONGEST_TOOLTIP_NAME));
	const origin = box.parent ?
		[swatch(box.language.colour), box.language.title, location && ` · ${location}`] : [];
	const figures = figuresOf(box, zoomed).flatMap(([what, value, remark]) =>
		[element("dt", "", what), element("dd", "", value), element("dd", "quiet", remark)]);
	byId("tooltip").replaceChildren(
		element("h2", "", title), element("p", "quiet", ...origin), element("dl", "", ...figures));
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
