export * from "../dist/testing.js"; // Not there? Run scripts/pack in the checkout, and install its tarball.
