# Shakeup on PostgreSQL and Redis. Settings and secrets go in .env: see docs/reference/deployment.md.
name: shakeup

x-service: &service
  restart: unless-stopped
  logging:
    driver: local  # Rotates its files.

x-shakeup: &shakeup
  <<: *service
  # One image, which `setup` builds, so that no service is left behind by an upgrade.
  image: shakeup-server:local
  pull_policy: never
  init: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  env_file:
    - {path: .env, required: false}
  environment:
    SHAKEUP_DATA_DIR: /data
    SHAKEUP_SECRET_KEY: ${SHAKEUP_SECRET_KEY:?Put a random one in .env, as docs/reference/deployment.md shows.}
    DATABASE_URL: postgres://shakeup:${POSTGRES_PASSWORD:?Put a random one in .env, as docs/reference/deployment.md shows.}@postgres:5432/shakeup
    REDIS_URL: redis://redis:6379/0
  depends_on:
    setup: {condition: service_completed_successfully}
    redis: {condition: service_healthy}

x-worker: &worker
  <<: *shakeup
  env_file:
    - {path: .env, required: false}
    # With S3, the keys that open the vault's bucket.
    - {path: .env.workers, required: false}
  volumes:
    - files:/data/files
    - inbox:/data/inbox
    - vault:/data/vault

x-health: &health
  interval: 1m
  timeout: 20s
  start_period: 30s

services:
  setup:
    <<: *shakeup
    build: .
    command: [shakeup-server, setup]
    restart: "no"
    depends_on:
      postgres: {condition: service_healthy}

  web:
    <<: *shakeup
    command: [shakeup-server, web, --host, 0.0.0.0, --port, "8000"]
    deploy:
      replicas: ${WEB_SERVICES:-1}
    # Several services need a range of as many ports, such as 8000-8002.
    ports: ["127.0.0.1:${WEB_PORTS:-8000}:8000"]
    volumes:
      - files:/data/files
      - inbox:/data/inbox
    healthcheck:
      <<: *health
      test: [CMD, shakeup-server, alive, web]

  worker:
    <<: *worker
    command: [shakeup-server, worker, live]
    healthcheck:
      <<: *health
      test: [CMD, shakeup-server, alive, live]

  bulk:
    <<: *worker
    command: [shakeup-server, worker, bulk]
    healthcheck:
      <<: *health
      test: [CMD, shakeup-server, alive, bulk]

  # Students' programs: see docs/reference/programs.md. It has no profile, because `down` and `up` pass over
  # the services of a profile that is not named, and an upgrade would leave the old one running.
  runner:
    <<: *worker
    deploy:
      replicas: ${RUNNER_SERVICES:-0}
    command: [shakeup-server, worker, runs]
    # Docker's defaults forbid the namespaces that bubblewrap builds its own walls from.
    security_opt:
      - no-new-privileges:true
      - seccomp=unconfined
      - apparmor=unconfined
      - systempaths=unconfined
    volumes:
      - files:/data/files
      - inbox:/data/inbox
      - vault:/data/vault
      - environments:/data/environments
    healthcheck:
      <<: *health
      test: [CMD, shakeup-server, alive, runs]

  sweeper:
    <<: *shakeup
    command: [shakeup-server, sweeper]
    healthcheck:
      <<: *health
      test: [CMD, shakeup-server, alive, sweeper]

  # `docker compose run tools backup /backups/NAME`, and the other commands.
  tools:
    <<: *worker
    profiles: [tools]
    entrypoint: [shakeup-server]
    restart: "no"
    volumes:
      - files:/data/files
      - inbox:/data/inbox
      - vault:/data/vault
      - ./backups:/backups

  postgres:
    <<: *service
    image: postgres:15
    environment:
      POSTGRES_USER: shakeup
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?Put a random one in .env, as docs/reference/deployment.md shows.}
    volumes:
      - database:/var/lib/postgresql/data
    healthcheck:
      # Over TCP, which the server that first makes the database does not listen on.
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, shakeup]
      interval: 5s
      start_period: 1m

  # Hints, rate limits and board snapshots. Losing them loses no work.
  redis:
    <<: *service
    image: redis:7
    command: [redis-server, --save, "60", "1", --stop-writes-on-bgsave-error, "no"]
    volumes:
      - limits:/data
    healthcheck:
      test: [CMD, redis-cli, ping]
      interval: 5s

  caddy:
    <<: *service
    image: caddy:2
    profiles: [https]
    environment:
      SHAKEUP_PUBLIC_URL: ${SHAKEUP_PUBLIC_URL:-}
      UPSTREAM_HOST: web
    ports: ["80:80", "443:443"]
    volumes:
      - ./deploy/Caddyfile:/etc/caddy/Caddyfile:ro
      - certificates:/data
    depends_on: [web]

volumes:
  database:
  files:
  inbox:
  vault:
  environments:
  limits:
  certificates:
