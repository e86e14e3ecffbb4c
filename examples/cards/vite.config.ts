import react from "@vitejs/plugin-react";
import { defineConfig } from "vite";

export default defineConfig({
  plugins: [react()],
  // A linked tickwire would otherwise look for React beside itself.
  resolve: { dedupe: ["react"] },
  server: { proxy: { "/rooms": { target: `ws://127.0.0.1:${process.env.PORT ?? "8084"}`, ws: true } } },
});
