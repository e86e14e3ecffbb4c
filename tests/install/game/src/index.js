const modules = {
  full: () => import("./full.js"),
  slim: () => import("./slim.js"),
  worker: () => import("./in-worker.js"),
};

const query = new URLSearchParams(location.search);
modules[query.get("module")]()
  .then(({ play }) => play(query.get("room")))
  .catch(String)
  .then((text) => (document.querySelector("output").textContent = text));
