// Building the page. Text enters it through these nodes only, so a name is never taken for markup.
"use strict";

/** @param {string} id */
function byId(id) {
	return /** @type {HTMLElement} */ (document.getElementById(id));
}

/**
 * @param {string} tag
 * @param {string} className
 * @param {...(Node | string)} content
 */
function element(tag, className, ...content) {
	const made = document.createElement(tag);
	if (className)
		made.className = className;
	made.append(...content);
	return made;
}

/** @param {string} colour the name of a colour of the style sheet */
function swatch(colour) {
	const made = element("span", "swatch");
	made.style.background = `var(--${colour})`;
	return made;
}

/**
 * @param {HTMLElement} button
 * @param {boolean} pressed
 */
function setPressed(button, pressed) {
	button.setAttribute("aria-pressed", String(pressed));
}

/**
 * @param {string} id by which it gets the focus back when it is built again
 * @param {(event: MouseEvent) => void} action
 * @param {...(Node | string)} content
 */
function button(id, action, ...content) {
	const made = element("button", "", ...content);
	made.id = id;
	made.addEventListener("click", action);
	return made;
}

/**
 * A location that loses its folders, and not its file and line, when it has too little room.
 * @param {string} location
 */
function locationElement(location) {
	const [folders, file] = splitLocation(location);
	return element("span", "location", element("span", "folders", element("bdi", "", folders)),
		element("span", "", file));
}

/**
 * Rebuilds part of the page. If that removes the control that has the focus, its successor or else
 * the graph takes it.
 * @param {() => void} rebuild
 */
function keepingFocus(rebuild) {
	const focused = document.activeElement;
	rebuild();
	if (focused && !focused.getClientRects().length)
		(document.getElementById(focused.id) ?? byId("graph")).focus({ preventScroll: true });
}

/**
 * Clears a canvas, and gives it a pixel for each of the screen's.
 * @param {HTMLCanvasElement} canvas
 * @param {number} width
 * @param {number} height
 */
function startPainting(canvas, width, height) {
	canvas.width = Math.round(width * devicePixelRatio);
	canvas.height = Math.round(height * devicePixelRatio);
	const context = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
	context.scale(devicePixelRatio, devicePixelRatio);
	return context;
}

/** The values of the style sheet's colours, for a canvas. */
function palette() {
	const style = getComputedStyle(document.body);
	const colours = [...LANGUAGES.map(language => language.colour), ...CHANGE_COLOURS,
		"js-library", "lua-library", "marker", "dimmed"];
	return Object.fromEntries(colours.map(name => [name, style.getPropertyValue(`--${name}`)]));
}
