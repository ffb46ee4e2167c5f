import * as fc from "fast-check";

// The same cases on every run, so that a failure can be repeated and a pass means something.
fc.configureGlobal({ seed: 20270104, numRuns: 200 });

export { fc };
