export * from "../dist/server.js"; // Not there? Run scripts/pack in the checkout, and install its tarball.
