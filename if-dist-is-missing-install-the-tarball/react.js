export * from "../dist/react.js"; // Not there? Run scripts/pack in the checkout, and install its tarball.
