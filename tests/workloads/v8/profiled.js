// Runs a real program under V8's own profiler, and finds that profile.
// Usage: profiled.js compiler|server MILLISECONDS
const fs = require('fs');
const http = require('http');
const { Session } = require('inspector');
const { once } = require('events');
const { Worker } = require('worker_threads');
const { perform } = require('./stage');

// The TypeScript compiler, checking and translating a library.
function compiler() {
	const ts = require('/usr/share/nodejs/typescript');
	const source = fs.readFileSync(require.resolve('handlebars/dist/handlebars.runtime.js'), 'utf8');

	fs.writeFileSync('input.js', source);
	return () => {
		const program = ts.createProgram(['input.js'], { allowJs: true, checkJs: true, outDir: 'out', types: [], lib: ['lib.es5.d.ts'] });

		ts.getPreEmitDiagnostics(program);
		program.emit();
	};
}

// Express, with YAML, lodash and a template. Its client is a Worker, whose samples are left out.
async function server() {
	const [express, handlebars, lodash, yaml] = ['express', 'handlebars', 'lodash', 'js-yaml'].map(require);
	const products = lodash.times(40, (id) => ({ id, name: `product <${id}>`, shelf: id % 7, cents: (id * 7919) % 5000 }));
	const stock = yaml.dump(products);
	const page = handlebars.compile('{{#each this}}<h2>{{@key}}</h2>{{#each this}}<p>{{name}}: {{cents}}{{/each}}{{/each}}');
	const app = express().get('/shelves/:order', (request, response) => {
		response.send(page(lodash.groupBy(lodash.sortBy(yaml.load(stock), request.params.order), 'shelf')));
	});
	const listener = http.createServer(app).listen(0, '127.0.0.1');

	await once(listener, 'listening');
	const client = new Worker(
		`const { parentPort, workerData } = require('worker_threads');
		const get = async () => (await fetch(workerData)).text();
		parentPort.on('message', async () => parentPort.postMessage((await Promise.all(Array.from({ length: 16 }, get))).length));`,
		{ eval: true, workerData: `http://127.0.0.1:${listener.address()['port']}/shelves/cents` },
	);
	return () => {
		client.postMessage('more');
		return once(client, 'message');
	};
}

async function repeat(milliseconds, work) {
	for (const end = Date.now() + milliseconds; Date.now() < end; ) await work();
}

async function main(program, milliseconds) {
	const work = await { compiler, server }[program]();
	const session = new Session();
	const post = (method) => new Promise((resolve) => session.post(method, (_, result) => resolve(result)));

	await repeat(milliseconds / 2, work);
	session.connect();
	perform(async () => {
		await post('Profiler.enable');
		await post('Profiler.start');
		await repeat(milliseconds, work);
		return JSON.stringify((await post('Profiler.stop')).profile);
	});
}

main(process.argv[2], Number(process.argv[3]));
