# docker build -t game .
# docker run --stop-timeout 15 -p 127.0.0.1:8084:8084 -v game:/app/.tickwire -e ORIGIN=https://game.example game
#
# vendor/ must hold a tickwire with the addon for this image: Linux, and the same processor.
FROM node:24-trixie-slim AS build
WORKDIR /app
COPY package*.json ./
COPY vendor vendor
RUN npm install
COPY . .
RUN npm run build && npm prune --omit=dev
# Fails now, and not at the first start, if there is no such addon.
RUN npx tickwire serve --help >/dev/null

FROM node:24-trixie-slim
WORKDIR /app
COPY --from=build /app .
RUN install -d -o node -g node -m 700 .tickwire
USER node
# The rooms are saved here, and the next container goes on with them.
VOLUME /app/.tickwire
# A proxy in front of the container reaches it from a private network, and says who each player is.
ENV NODE_ENV=production HOST=0.0.0.0 PORT=8084 TRUST_PROXIES=10.0.0.0/8,172.16.0.0/12,192.168.0.0/16
EXPOSE 8084
# Not through npm, so that SIGTERM reaches the server.
CMD ["node", "src/server.ts"]
