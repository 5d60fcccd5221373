// Counts and shares as people read them.
"use strict";

const PLAIN_NUMBER = new Intl.NumberFormat("en-US", { maximumFractionDigits: 3 });
const THREE_DIGITS = new Intl.NumberFormat("en-US", { maximumSignificantDigits: 3 });
const OUR_PLURALS = /^(samples|stacks|functions|lines|rows|bytes|stalls|places)$/;

/** @typedef {[string, number][]} Scale units and their sizes, smallest first */

/** @type {Scale} */
const TIME_SCALE = [["ns", 1], ["µs", 1e3], ["ms", 1e6], ["s", 1e9]];
/** @type {Scale} */
const BYTE_SCALE = [["bytes", 1], ["KiB", 2 ** 10], ["MiB", 2 ** 20], ["GiB", 2 ** 30],
	["TiB", 2 ** 40]];
const NANOSECONDS_IN = new Map([["ns", 1], ["us", 1e3], ["ms", 1e6], ["s", 1e9]]);

/**
 * @param {number} value
 * @param {Scale} scale
 */
function formatScaled(value, scale) {
	const [unit, size] = scale.filter(step => step[1] <= value).pop() ?? scale[0];
	const scaled = value / size;
	if (scaled < 100)
		return `${THREE_DIGITS.format(scaled)} ${unit}`;
	return `${PLAIN_NUMBER.format(Math.round(scaled))} ${unit}`;
}

/**
 * @param {number} count
 * @param {string} unit a plural
 */
function formatCount(count, unit) {
	const singular = count === 1 && OUR_PLURALS.test(unit);
	return `${PLAIN_NUMBER.format(count)} ${singular ? unit.slice(0, -1) : unit}`;
}

/**
 * @param {number} value
 * @param {string} unit
 */
function formatAmount(value, unit) {
	const nanoseconds = NANOSECONDS_IN.get(unit);
	if (nanoseconds)
		return value ? formatScaled(value * nanoseconds, TIME_SCALE) : "0 s";
	if (unit === "bytes" && value >= BYTE_SCALE[1][1])
		return formatScaled(value, BYTE_SCALE);
	return formatCount(value, unit);
}

/** @param {number} share of 1 */
function formatShare(share) {
	if (Number.isNaN(share))
		return "–";
	if (share > 0 && share < 0.00005)
		return "<0.01%";
	return `${(share * 100).toFixed(share > 0 && share < 0.01 ? 2 : 1)}%`;
}

/** @param {number} change the difference of two shares, shown in percentage points */
function formatChange(change) {
	const points = Math.abs(change * 100).toFixed(Math.abs(change) < 0.01 ? 2 : 1);
	if (Number(points) === 0)
		return "no change";
	return `${change > 0 ? "+" : "−"}${points} pts`;
}

/**
 * A share, with its time or size where the profile has such a unit.
 * @param {number} amount
 * @param {Side} side
 */
function formatPart(amount, side) {
	const share = formatShare(amount / side.total);
	return side.unit === "samples" ? share : `${share} (${formatAmount(amount, side.unit)})`;
}

/**
 * Makes a format for an amount on each side: one figure, or "BEFORE → AFTER".
 * @param {(amount: number, side: Side) => string} format
 * @returns {(amounts: number[], sides: Side[]) => string}
 */
function forEachSide(format) {
	return (amounts, sides) =>
		amounts.map((amount, index) => format(amount, sides[index])).reverse().join(" → ");
}

const formatParts = forEachSide(formatPart);
const formatShares = forEachSide((amount, side) => formatShare(amount / side.total));
const formatAmounts = forEachSide((amount, { unit }) =>
	unit === "samples" ? PLAIN_NUMBER.format(amount) : formatAmount(amount, unit));

/** @param {number[]} amounts after and before */
function formatRatio([after, before]) {
	if (!after || !before)
		return after ? "new" : before ? "gone" : "";
	return `×${THREE_DIGITS.format(after / before)}`;
}

/**
 * @param {Comparison} comparison
 * @param {number[]} amounts after and before
 */
function formatDifference(comparison, amounts) {
	const difference = amounts[0] - amounts[1];
	if (!comparison.byCount || Math.abs(comparison.change(amounts)) < 1e-12)
		return formatChange(comparison.change(amounts));
	const size = formatAmounts([Math.abs(difference)], comparison.sides);
	return `${difference > 0 ? "+" : "−"}${size}`;
}

/**
 * A moment of a recording: by the clock where that is known, else in seconds from its start.
 * @param {Recording} recording
 * @param {number} time
 * @param {number} digits of the fraction of a second
 */
function formatMoment({ clock }, time, digits) {
	if (clock === null)
		return `${time.toFixed(digits)} s`;
	const date = new Date(Math.round((clock + time) * 1000));
	return date.toISOString().slice(11, digits ? 20 + digits : 19);
}

/**
 * @param {Recording} recording
 * @param {number} time
 */
function formatDay({ clock }, time) {
	return new Date(((clock ?? 0) + time) * 1000).toISOString().slice(0, 10);
}
