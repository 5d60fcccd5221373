// obedient.js FOLDER is an idle service that evaluates each line written to the FIFO FOLDER/in, and
// puts the result in FOLDER/out. It prints nothing but "ready".
'use strict';
const fs = require('fs');
const net = require('net');
const readline = require('readline');
const vm = require('vm');

const folder = process.argv[2];

// Compiles a function of that name and runs it. It stays alive.
globalThis.compile = (name) => vm.runInThisContext(`function ${name}() { return 1; } ${name}()`, `/srv/${name}.js`);
globalThis.compileMany = (prefix, count) => {
	for (let i = 0; i < count; i++) globalThis.compile(prefix + i);
};
globalThis.require = require;
globalThis.fs = fs;

async function obey(line) {
	fs.writeFileSync(`${folder}/next`, `${await vm.runInThisContext(line)}\n`);
	fs.renameSync(`${folder}/next`, `${folder}/out`);
}

const input = new net.Socket({ fd: fs.openSync(`${folder}/in`, 'r+'), writable: false });
readline.createInterface({ input }).on('line', obey);
globalThis.compile('atStart');
console.log('ready');
