export * from "../dist/devtools.js"; // Not there? Run scripts/pack in the checkout, and install its tarball.
