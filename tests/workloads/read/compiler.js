// Has the TypeScript compiler check a program against its standard library, over and over.
const ts = require('/usr/share/nodejs/typescript');

console.log('ready');
for (;;) {
	const program = ts.createProgram([`${__dirname}/../sourcemap/cart.ts`], { types: [], noEmit: true });

	ts.getPreEmitDiagnostics(program);
}
