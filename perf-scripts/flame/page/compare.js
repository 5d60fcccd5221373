// Comparing two profiles by shares, so that the rate and length of a recording do not matter.
"use strict";

/** From the greatest fall to the greatest rise. */
const CHANGE_COLOURS = ["fell-3", "fell-2", "fell-1", "same", "rose-1", "rose-2", "rose-3"];
/** How much of the larger share the change must be to earn each deeper shade. */
const CHANGE_STEPS = [0.03, 0.2, 0.5];
/** Chance goes beyond three standard errors in one frame of 370. */
const NOISE_ERRORS = 3;
/** A change of share this large is coloured however few samples there are. */
const ALWAYS_SHOWN = 0.05;

/**
 * Whether two samplings of one workload could well differ by this much (a two-proportion z-test).
 * @param {Side[]} sides
 * @param {number[]} amounts for each side
 */
function isNoise(sides, amounts) {
	if (sides.some(side => side.unit !== "samples"))
		return false;
	const [after, before] = sides;
	const pooled = (amounts[0] + amounts[1]) / (after.total + before.total);
	const error = Math.sqrt(pooled * (1 - pooled) * (1 / after.total + 1 / before.total));
	return Math.abs(changeOfShare(sides, amounts)) < NOISE_ERRORS * error;
}

/**
 * @param {Side[]} sides
 * @param {number[]} amounts for each side
 */
function changeOfShare(sides, amounts) {
	return amounts[0] / sides[0].total - amounts[1] / sides[1].total;
}

/**
 * @param {Side[]} sides
 * @param {number[]} amounts for each side
 */
function changeColour(sides, amounts) {
	const change = changeOfShare(sides, amounts);
	if (Math.abs(change) < ALWAYS_SHOWN && isNoise(sides, amounts))
		return "same";
	const larger = Math.max(amounts[0] / sides[0].total, amounts[1] / sides[1].total);
	const steps = CHANGE_STEPS.filter(step => Math.abs(change) > step * larger).length;
	return CHANGE_COLOURS[CHANGE_STEPS.length + Math.sign(change) * steps];
}
