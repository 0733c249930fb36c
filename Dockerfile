# For a mirror, or a base with a company's CA. BASE is Debian 13 with Node and npm, and a user 1000.
ARG BASE=docker.io/library/node:24-trixie-slim
ARG MICROMAMBA=docker.io/mambaorg/micromamba:2.9

FROM $MICROMAMBA AS micromamba

FROM $BASE AS build
WORKDIR /app
COPY package.json package-lock.json ./
RUN npm ci --ignore-scripts
COPY tsconfig.json ./
COPY scripts/bundle.mjs scripts/
COPY src src
RUN npm run build && npm prune --omit=dev --ignore-scripts

FROM $BASE
# Debian's archive drops a version once a newer one is out, so none is pinned.
# hadolint ignore=DL3008
RUN apt-get update \
 && apt-get install --yes --no-install-recommends \
      bubblewrap ca-certificates chromium curl g++ git make openssh-client pkg-config redis-server ripgrep tini \
 && rm -rf /var/lib/apt/lists/* \
 && install --directory --owner=1000 --group=1000 --mode=700 /data /settings /toolchains
# It installs the toolchains that repositories ask for. Native extensions are built with the compiler above.
COPY --from=micromamba /bin/micromamba /usr/local/bin/micromamba
WORKDIR /app
COPY --from=build /app/node_modules node_modules
COPY --from=build /app/dist dist
COPY package.json app.yml sprintwright.schema.json LICENSE ./
COPY deploy/apparmor deploy/apparmor
RUN chmod +x dist/cli/main.js && ln --symbolic /app/dist/cli/main.js /usr/local/bin/sprintwright

# The user `node`, by number, so that Kubernetes can tell that it is not root.
USER 1000:1000
ENV HOST=0.0.0.0 PORT=3000 SPRINTWRIGHT_MONITOR_PORT=9464 SPRINTWRIGHT_DATA_DIR=/data
VOLUME /data
EXPOSE 3000 9464
HEALTHCHECK --start-period=1m CMD ["sh", "-c", "curl --fail --silent http://127.0.0.1:$SPRINTWRIGHT_MONITOR_PORT/readyz"]

# tini reaps the processes that git and the sandbox leave as orphans, and passes SIGTERM on.
ENTRYPOINT ["tini", "--", "sprintwright"]
CMD ["serve"]
