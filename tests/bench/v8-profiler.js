// Pairs samples that perf took at SIGPROF with the ticks of V8's profiler that those signals caused.
// Prints the number of pairs, and the percentages in which the innermost JavaScript function is the
// same, in which V8 lacks our top frame, and in which we lack V8's.
// Usage: perf script --no-inline --ns -F time,ip,sym | v8-profiler.js PROFILE
'use strict';
const fs = require('fs');
const { fileURLToPath } = require('url');

const PAIR_MICROSECONDS = 200;
// V8 drops the top frames while some builtins run, but never many.
const DROPPED_MAX = 8;

/** @typedef {{ functionName: string, url: string, lineNumber: number, columnNumber: number }} CallFrame */
/** @typedef {{ id: number, callFrame: CallFrame, children?: number[], parent?: ProfileNode }} ProfileNode */

/** @type {{ nodes: ProfileNode[], samples: number[], timeDeltas: number[], startTime: number }} */
const profile = JSON.parse(fs.readFileSync(process.argv[2], 'utf8'));
const nodes = new Map(profile.nodes.map((node) => [node.id, node]));

for (const parent of profile.nodes) {
  for (const id of parent.children ?? []) Object.assign(nodes.get(id) ?? {}, { parent });
}

/**
 * A function is known by its place. Collections, idle time and builtins have none.
 * @param {ProfileNode | undefined} node
 * @returns {string | undefined}
 */
function innermostPlace(node) {
  while (node && (!node.callFrame.url || node.callFrame.lineNumber < 0)) node = node.parent;
  if (!node) return undefined;
  const { url, lineNumber, columnNumber } = node.callFrame;
  return `${url.startsWith('file:') ? fileURLToPath(url) : url}:${lineNumber + 1}:${columnNumber + 1}`;
}

let clock = profile.startTime;
const ticks = profile.samples
  .map((id, i) => ({ time: (clock += profile.timeDeltas[i]), place: innermostPlace(nodes.get(id)) }))
  .sort((a, b) => a.time - b.time);

const counts = { same: 0, theyLack: 0, weLack: 0 };
let next = 0;

for (const sample of fs.readFileSync(0, 'utf8').split('\n\n')) {
  const time = parseFloat(sample) * 1e6;
  while (next < ticks.length && ticks[next].time < time - 1) next++;
  const tick = ticks[next];
  if (!tick?.place || !(tick.time - time <= PAIR_MICROSECONDS)) continue;

  const ours = [...sample.matchAll(/ JS:.* (\S+:\d+:\d+)$/gm)].map((match) => match[1]);
  const depth = ours.slice(0, DROPPED_MAX).indexOf(tick.place);
  counts[depth === 0 ? 'same' : depth > 0 ? 'theyLack' : 'weLack']++;
  if (depth < 0 && process.env.SHOW_MISSES) console.error(tick.place, sample.split('\n', 6).join('\n'));
}

const pairs = counts.same + counts.theyLack + counts.weLack;
console.log(pairs, ...Object.values(counts).map((count) => ((100 * count) / pairs).toFixed(2)));
