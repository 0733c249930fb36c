FROM node:24-trixie-slim AS build
WORKDIR /app
COPY package.json package-lock.json ./
RUN npm ci --ignore-scripts
COPY tsconfig.json ./
COPY scripts/bundle.mjs scripts/
COPY src src
RUN npm run build && npm prune --omit=dev --ignore-scripts

FROM node:24-trixie-slim
# Debian's archive drops a version once a newer one is out, so none is pinned.
# hadolint ignore=DL3008
RUN apt-get update \
 && apt-get install --yes --no-install-recommends \
      bubblewrap ca-certificates chromium curl g++ git make openssh-client pkg-config redis-server tini \
 && rm -rf /var/lib/apt/lists/* \
 && install --directory --owner=node --group=node --mode=700 /data
# It installs the toolchains that repositories ask for. Native extensions are built with the compiler above.
COPY --from=mambaorg/micromamba:2.9 /bin/micromamba /usr/local/bin/micromamba
WORKDIR /app
COPY --from=build /app/node_modules node_modules
COPY --from=build /app/dist dist
COPY package.json app.yml sprintwright.schema.json LICENSE ./
COPY deploy/apparmor deploy/apparmor

# The user `node`, by number, so that Kubernetes can tell that it is not root.
USER 1000:1000
ENV HOST=0.0.0.0 PORT=3000 SPRINTWRIGHT_MONITOR_PORT=9464 SPRINTWRIGHT_DATA_DIR=/data
VOLUME /data
EXPOSE 3000 9464
HEALTHCHECK --start-period=1m CMD ["sh", "-c", "curl --fail --silent http://127.0.0.1:$SPRINTWRIGHT_MONITOR_PORT/readyz"]

# tini reaps the processes that git and the sandbox leave as orphans, and passes SIGTERM on.
ENTRYPOINT ["tini", "--", "node", "/app/dist/cli/main.js"]
CMD ["serve"]
