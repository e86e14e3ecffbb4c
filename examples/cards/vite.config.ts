import react from "@vitejs/plugin-react";
import { defineConfig } from "vite";

export default defineConfig({
  plugins: [react()],
  // A linked tickwire would otherwise look for React beside itself.
  resolve: { dedupe: ["react"] },
});
