# The whole App in one container, for Docker Desktop. The first start registers it. docs/deploying.md has the steps.
name: sprintwright-desktop

services:
  app:
    extends: { file: confined.yml, service: with-sandbox }
    working_dir: /settings
    entrypoint: [tini, -g, --, sh, -c]
    command:
      - sprintwright setup --if-needed --host 0.0.0.0 --port 3000 $${SETUP_FLAGS:---relay} && exec sprintwright serve
    ports: ["127.0.0.1:3000:3000"]
    volumes: ["settings:/settings", "data:/data"]

volumes:
  settings:
  data:
