# What the services of compose.yml and desktop.yml extend. docs/deploying.md gives the reason for each setting.
services:
  plain:
    build: ..
    env_file: ../.env
    # These win over a .env that was written for use outside a container.
    environment:
      # An MCP server that npx starts needs a home that it can write.
      HOME: /data
      HOST: 0.0.0.0
      PORT: 3000
      SPRINTWRIGHT_DATA_DIR: /data
      SPRINTWRIGHT_MONITOR_PORT: 9464
    cap_drop: [ALL]
    security_opt: [no-new-privileges]
    read_only: true
    tmpfs: [/tmp]
    restart: unless-stopped
    # Time to hand running phases back.
    stop_grace_period: 1m

  with-sandbox:
    extends: plain
    security_opt:
      - seccomp=./seccomp.json
      - apparmor=sprintwright-container
      # The kernel gives a sandbox its own /proc only if no part of the container's is covered.
      - systempaths=unconfined
