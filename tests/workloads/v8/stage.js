// What the workloads in this folder share. Each says "ready", waits for the file "go", and ends by
// writing its findings to the file "done".
const fs = require('fs');

// A copy of a script of this folder, with functions of its own, as the file NAME.js.
exports.load = (script, name) => {
	fs.copyFileSync(`${__dirname}/${script}`, `${name}.js`);
	return require(`${process.cwd()}/${name}.js`);
};

// By CPU time, so that a busy machine gives as many samples as an idle one.
exports.repeat = (milliseconds, work) => {
	const start = process.cpuUsage();

	while (process.cpuUsage(start).user < milliseconds * 1000) work();
};

// V8's own test functions, which need --allow-natives-syntax.
exports.native = (name, f) => new Function('f', `return %${name}(f)`)(f);

exports.perform = (main) => {
	const timer = setInterval(async () => {
		if (!fs.existsSync('go')) return;
		clearInterval(timer);
		fs.writeFileSync('findings', (await main()) ?? '');
		fs.renameSync('findings', 'done');
		// A reader from outside needs the process a little longer than its last sample.
		setTimeout(() => {}, 60000);
	}, 5);

	console.log('ready');
};
