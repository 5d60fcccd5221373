// Compiles TypeScript in memory, with the tools that tsx, ts-node and webpack use, and runs it.
// Usage: loader.js esbuild|tsc|unmapped|eval|eval-source-map FILE.ts
const { execFileSync } = require('child_process');
const fs = require('fs');

const [how, file] = process.argv.slice(2);
const esbuild = (...options) => execFileSync('esbuild', [file, '--format=cjs', ...options], { encoding: 'utf8' });
const inlineMap = (map) => `//# sourceMappingURL=data:application/json;charset=utf-8;base64,${btoa(JSON.stringify(map))}`;

function tsc() {
	const ts = require('/usr/share/nodejs/typescript');
	const compilerOptions = { target: ts.ScriptTarget.ES2020, inlineSourceMap: true, inlineSources: true };

	return ts.transpileModule(fs.readFileSync(file, 'utf8'), { fileName: file, compilerOptions }).outputText;
}

function evalSourceMap() {
	const [code, digits] = esbuild('--sourcemap=inline').split(/\/\/# sourceMappingURL=.*,/);
	const map = { ...JSON.parse(atob(digits)), sources: ['webpack://shop/./src/service.ts?5e1f'] };

	return `${code}//# sourceURL=[module]\n${inlineMap(map)}\n//# sourceURL=webpack-internal:///./src/service.ts\n`;
}

const compilers = {
	esbuild: () => esbuild('--minify-whitespace', '--keep-names', '--sourcemap=inline'),
	tsc,
	unmapped: esbuild,
	eval: () => `${esbuild()}\n//# sourceURL=webpack://shop/./src/service.ts?`,
	'eval-source-map': evalSourceMap,
};

require.extensions['.ts'] = (module) => module._compile(compilers[how](), file);
if (how.startsWith('eval')) (0, eval)(compilers[how]());
else require(file);
