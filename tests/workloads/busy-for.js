// usage: busy-for.js NAME MILLISECONDS. Burns that much CPU time in a function of that name.
'use strict';
const [name, milliseconds] = process.argv.slice(2);
const work = (0, eval)(`(function ${name}() {
  let sum = 0;
  for (let i = 0; i < 1e6; i++) sum = (sum * 31 + i) | 0;
  return sum;
})`);
const before = process.cpuUsage();

while (process.cpuUsage(before).user < 1000 * Number(milliseconds)) work();
