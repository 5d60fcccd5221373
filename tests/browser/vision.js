// How far apart colours look, also to readers who lack one kind of cone.
"use strict";

// For linear RGB: normal vision, then full protanopia, deuteranopia and tritanopia in the model of
// Machado, Oliveira and Fernandes (2009).
const VISIONS = [
	[[1, 0, 0], [0, 1, 0], [0, 0, 1]],
	[[0.152, 1.053, -0.205], [0.115, 0.786, 0.099], [-0.004, -0.048, 1.052]],
	[[0.367, 0.861, -0.228], [0.280, 0.673, 0.047], [-0.012, 0.043, 0.969]],
	[[1.256, -0.077, -0.179], [-0.078, 0.931, 0.148], [0.005, 0.691, 0.304]],
];
// Linear sRGB to CIE XYZ, scaled so that white is (1, 1, 1).
const TO_XYZ = [[0.434, 0.376, 0.190], [0.213, 0.715, 0.072], [0.018, 0.109, 0.873]];

const apply = (matrix, colour) =>
	matrix.map(row => Math.max(0, row.reduce((sum, factor, i) => sum + factor * colour[i], 0)));
const linear = byte => byte <= 10 ? byte / 3294 : ((byte / 255 + 0.055) / 1.055) ** 2.4;

function toLab(colour, vision) {
	const [x, y, z] = apply(TO_XYZ, apply(vision, colour.map(linear))).map(Math.cbrt);
	return [116 * y - 16, 500 * (x - y), 200 * (y - z)];
}

/** The least CIELAB distance of any two, in any vision. About 2 can just be noticed. */
function leastDistance(colours) {
	return Math.min(...VISIONS.flatMap(vision => {
		const seen = colours.map(colour => toLab(colour, vision));
		return seen.flatMap((a, i) =>
			seen.slice(0, i).map(b => Math.hypot(...a.map((v, k) => v - b[k]))));
	}));
}

module.exports = { leastDistance };
