// Draws the rows that are in the window: boxes on a canvas, which takes any number of them, and
// labels as real text over the few that have room.
"use strict";

const ROW_HEIGHT = 19;
const NARROWEST_LABEL = 34;
/** Of an average character in a label, with its part of the padding. */
const CHARACTER_WIDTH = 7;
/** A narrower box keeps the pixel that would part it from the next. */
const NARROWEST_GAPPED = 3;
/** More than the widest screen shows; laying out a name of a megabyte would take seconds. */
const LONGEST_LABEL = 1000;
const FADED_OPACITY = 0.22;
/** Of every other column in a crowd of thin boxes, which must not look like one wide box. */
const STRIPE_OPACITY = 0.7;
/** The callers kept in sight under a zoomed box. */
const CONTEXT_ROWS = 2;
/** A box with this share of the profile is part of the trunk, on which nearly all stacks stand. */
const TRUNK_SHARE = 0.6;
/** A trunk that fills more of the window than the first share is scrolled down to the second. */
const TALLEST_TRUNK = 2 / 3, TRUNK_SHOWN = 1 / 3;

class Graph {
	/** @param {Scene} scene */
	constructor(scene) {
		this.scroller = byId("graph");
		this.view = byId("view");
		this.canvas = /** @type {HTMLCanvasElement} */ (byId("canvas"));
		this.scene = scene;
		this.layout = new Layout(scene.root, 0);
		this.rowCount = scene.depth + 1;
		/** @type {Box | null} */
		this.selected = null;
		/** How far the window is from the root's edge, which is what a resize should keep. */
		this.offset = 0;
		this.scroller.addEventListener("scroll", () => this.followScroll());
		new ResizeObserver(() => this.fit()).observe(this.scroller);
	}

	/** A flame grows upwards; a reversed one hangs down. */
	get hangs() {
		return this.layout.zoomed.merging.reversed;
	}

	/** @param {Scene} scene */
	show(scene) {
		const box = scene.box ?? scene.root;
		const moves = box !== this.layout.zoomed || !this.layout.width;
		this.scene = scene;
		byId("empty").hidden = Boolean(scene.box);
		this.view.classList.toggle("empty", !scene.box);
		if (moves) {
			this.layout = new Layout(box, this.scroller.clientWidth);
			this.rowCount = scene.depth + 1;
			this.selected = null;
			this.offset = box.parent ? (box.depth - CONTEXT_ROWS) * ROW_HEIGHT :
				this.offsetPastTrunk(box);
		}
		this.fit();
	}

	/**
	 * A runtime's own frames can fill a window before the first that tells anything.
	 * @param {Box} root
	 */
	offsetPastTrunk(root) {
		const rows = this.scroller.clientHeight / ROW_HEIGHT;
		let top = root;
		for (let box = /** @type {Box | undefined} */ (root); box && !this.hangs;) {
			top = box;
			box = box.children.find(child => child.weight >= root.weight * TRUNK_SHARE);
		}
		if (top.depth <= rows * TALLEST_TRUNK)
			return 0;
		return Math.round(top.depth - rows * TRUNK_SHOWN) * ROW_HEIGHT;
	}

	fit() {
		const { scroller } = this;
		byId("extent").style.height = `${this.rowCount * ROW_HEIGHT}px`;
		this.view.style.height = `${scroller.clientHeight}px`;
		if (this.layout.width !== scroller.clientWidth)
			this.layout = new Layout(this.layout.zoomed, scroller.clientWidth);
		const range = scroller.scrollHeight - scroller.clientHeight;
		this.offset = Math.max(0, Math.min(this.offset, range));
		scroller.scrollTop = this.hangs ? this.offset : range - this.offset;
		this.draw();
	}

	followScroll() {
		const { scrollTop, scrollHeight, clientHeight } = this.scroller;
		const offset = Math.round(this.hangs ? scrollTop : scrollHeight - clientHeight - scrollTop);
		if (offset !== this.offset) {
			this.offset = offset;
			this.draw();
		}
	}

	/** @param {number} depth */
	scrollToRow(depth) {
		const least = (depth + 1) * ROW_HEIGHT - this.scroller.clientHeight;
		const offset = Math.max(least, Math.min(this.offset, depth * ROW_HEIGHT));
		if (offset !== this.offset) {
			this.offset = offset;
			this.fit();
		}
	}

	/** @param {number} depth */
	topOf(depth) {
		const fromRoot = depth * ROW_HEIGHT - this.offset;
		return this.hangs ? fromRoot : this.scroller.clientHeight - ROW_HEIGHT - fromRoot;
	}

	/** @param {MouseEvent} event */
	boxAt(event) {
		const view = this.view.getBoundingClientRect();
		const x = event.clientX - view.left;
		const fromEdge = this.hangs ? event.clientY - view.top : view.bottom - 1 - event.clientY;
		const depth = Math.floor((Math.max(fromEdge, 0) + this.offset) / ROW_HEIGHT);
		const row = this.scene.box ? this.layout.row(depth) : [];
		return row.find(({ left, right }) => left <= x && x < right)?.box ?? null;
	}

	/** @param {Box} box */
	colourOf(box) {
		// A library's pale colour would fade to nothing.
		return this.scene.comparison?.colour(box.amounts) ??
			(this.isFaded(box) ? box.language.colour : this.scene.profile.colourOf(box.frame));
	}

	/** @param {Box} box */
	isFaded(box) {
		const { highlight } = this.scene;
		if (highlight)
			return !highlight.frames[box.frame];
		return box.depth < this.layout.zoomed.depth || box.frame === ROOT_FRAME;
	}

	draw() {
		const paint = this.painter();
		const labels = document.createDocumentFragment();
		const end = Math.ceil((this.offset + this.scroller.clientHeight) / ROW_HEIGHT);
		for (let depth = Math.floor(this.offset / ROW_HEIGHT); depth < end; depth++) {
			const top = this.topOf(depth);
			for (const { box, left, right } of this.layout.row(depth)) {
				const width = right - left < NARROWEST_GAPPED ? right - left : right - left - 1;
				paint(box, left, top, width);
				if (width >= NARROWEST_LABEL)
					labels.append(placed(this.labelOf(box, width), left, top, width));
			}
		}
		byId("labels").replaceChildren(labels);
		const isWhole = !this.hangs && !this.layout.zoomed.parent;
		const unseen = isWhole ? Math.floor(this.offset / ROW_HEIGHT) : 0;
		byId("beyond").textContent = unseen ? `↓ ${formatCount(unseen, "rows")} below` : "";
		this.select(this.selected);
	}

	/**
	 * Clears the canvas.
	 * @returns {(box: Box, left: number, top: number, width: number) => void}
	 */
	painter() {
		const { clientWidth, clientHeight } = this.scroller;
		const context = startPainting(this.canvas, clientWidth, clientHeight);
		const fills = palette();
		return (box, left, top, width) => {
			const striped = width < NARROWEST_GAPPED && left % 2;
			context.globalAlpha = this.isFaded(box) ? FADED_OPACITY : striped ? STRIPE_OPACITY : 1;
			context.fillStyle = fills[this.colourOf(box)];
			context.fillRect(left, top, width, ROW_HEIGHT - 1);
		};
	}

	/**
	 * @param {Box} box
	 * @param {number} width
	 */
	labelOf(box, width) {
		const { title, location } = splitName(box.name.slice(0, LONGEST_LABEL));
		const room = width / CHARACTER_WIDTH;
		const fits = title.length + location.length < room;
		const place = fits ? location : splitLocation(location)[1];
		const onDark = box.language.dark && !this.scene.comparison;
		const style = this.isFaded(box) || isMarker(box.name) ? "faded" : onDark ? "on-dark" : "";
		const label = element("div", style, shorten(title, room - place.length));
		if (place)
			label.append(element("span", "", ` ${place}`));
		return label;
	}

	/** @param {Box | null} box */
	select(box) {
		const outline = byId("outline");
		this.selected = box;
		outline.hidden = !box;
		if (box) {
			const { left, right } = this.layout.edgesOf(box);
			placed(outline, left - 1, this.topOf(box.depth) - 1, right - left + 1);
			outline.style.height = `${ROW_HEIGHT + 1}px`;
		}
	}
}

/**
 * @param {HTMLElement} node
 * @param {number} left
 * @param {number} top
 * @param {number} width
 */
function placed(node, left, top, width) {
	node.style.cssText = `left:${left}px;top:${top}px;width:${width}px`;
	return node;
}
