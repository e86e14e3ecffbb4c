export * from "../dist/netcode.js"; // Not there? Run scripts/pack in the checkout, and install its tarball.
