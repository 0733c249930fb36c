# Redis, the App's front and two workers. docs/deploying.md has the steps.
name: sprintwright

x-shared-redis: &shared-redis
  environment:
    SPRINTWRIGHT_REDIS_URL: redis://redis:6379
  depends_on:
    redis:
      condition: service_healthy

services:
  app:
    <<: *shared-redis
    extends: { file: confined.yml, service: plain }
    command: [serve, --no-worker]
    # For the proxy that does TLS.
    ports: ["127.0.0.1:3000:3000"]

  worker:
    <<: *shared-redis
    extends: { file: confined.yml, service: with-sandbox }
    command: [worker]
    deploy:
      replicas: 2
    # Each worker has a /data of its own, and they share what they install.
    environment:
      SPRINTWRIGHT_REDIS_URL: redis://redis:6379
      SPRINTWRIGHT_TOOLCHAINS_DIR: /toolchains
    volumes: ["toolchains:/toolchains"]

  redis:
    image: redis:8
    command: [redis-server, --appendonly, "yes", --appendfsync, always, --maxmemory-policy, noeviction]
    volumes: ["redis:/data"]
    healthcheck:
      test: [CMD-SHELL, redis-cli ping | grep PONG]
      interval: 5s
      start_period: 1m
    restart: unless-stopped

volumes:
  redis:
  toolchains:
