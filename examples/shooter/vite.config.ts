import { defineConfig } from "vite";

export default defineConfig({
  server: { proxy: { "/rooms": { target: `ws://127.0.0.1:${process.env.PORT ?? "8084"}`, ws: true } } },
});
