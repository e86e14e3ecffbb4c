export * from "../dist/formats.js"; // Not there? Run scripts/pack in the checkout, and install its tarball.
