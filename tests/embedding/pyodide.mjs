// node pyodide.mjs CHECKOUT, from a folder where npm has installed pyodide.
// Runs figures.py in WebAssembly, with the checkout mounted as a folder.
import { loadPyodide } from "pyodide";

const pyodide = await loadPyodide();
pyodide.FS.mkdir("/checkout");
pyodide.FS.mount(pyodide.FS.filesystems.NODEFS, { root: process.argv[2] }, "/checkout");
console.log(`Pyodide ${pyodide.version}`);
pyodide.runPython(`
import runpy, sys
sys.dont_write_bytecode = True
sys.path.insert(0, "/checkout")
sys.argv = ["figures.py", "refboot", "/checkout/golden/record.csv"]
runpy.run_path("/checkout/tests/embedding/figures.py", run_name="__main__")
`);
