# Klauza for a lab, behind the host's HTTPS proxy. docs/deployment.md says what goes into docker/.env.

x-environment: &environment
  KLAUZA_URL: ${KLAUZA_URL:?set it to the address that people will open}
  KLAUZA_HOME: /data
  HF_HOME: /data/encoders
  DATABASE_URL: postgres://klauza@database:5432/klauza
  PGPASSWORD: ${POSTGRES_PASSWORD:?set it to a random string}
  REDIS_URL: redis://:${REDIS_PASSWORD:?set it to a random string of letters and digits}@redis:6379/0

x-klauza: &klauza
  build:
    context: ..
    dockerfile: docker/Dockerfile
    args:
      TORCH_INDEX: ${TORCH_INDEX:-}
  init: true
  restart: unless-stopped
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  volumes:
    - {type: volume, source: home, target: /data}
  depends_on:
    database: {condition: service_healthy}
    redis: {condition: service_healthy}

# Only long jobs use every core.
x-light-worker: &light-worker
  <<: *klauza
  environment:
    <<: *environment
    OMP_NUM_THREADS: "1"
    OPENBLAS_NUM_THREADS: "1"

x-health: &health
  interval: 30s
  timeout: 20s
  retries: 3
  start_period: 2m

services:
  web:
    <<: *klauza
    # The host's proxy reaches the container from the network's gateway.
    command: [klauza, serve, --host=0.0.0.0, --port=8000, "--proxy=${KLAUZA_NETWORK:-172.30.57}.1", --no-workers, --no-browser]
    environment: *environment
    ports: ["127.0.0.1:${KLAUZA_PORT:-8000}:8000"]
    healthcheck:
      <<: *health
      test: [CMD, python, -c, "import urllib.request as r; r.build_opener(r.ProxyHandler({})).open('http://127.0.0.1:8000/healthz')"]

  worker-interactive:
    <<: *light-worker
    command: [klauza, worker, interactive]
    healthcheck:
      <<: *health
      test: [CMD, klauza, worker, interactive, --check]

  worker-short:
    <<: *light-worker
    command: [klauza, worker, short]
    healthcheck:
      <<: *health
      test: [CMD, klauza, worker, short, --check]

  worker-files:
    <<: *light-worker
    command: [klauza, worker, files]
    healthcheck:
      <<: *health
      test: [CMD, klauza, worker, files, --check]

  worker-long:
    <<: *klauza
    command: [klauza, worker, long]
    environment:
      <<: *environment
      OMP_WAIT_POLICY: PASSIVE
    cpu_shares: 256 # people's requests come first
    healthcheck:
      <<: *health
      test: [CMD, klauza, worker, long, --check]

  database:
    image: postgres:15-bookworm
    user: postgres
    restart: unless-stopped
    shm_size: 256m
    environment:
      POSTGRES_USER: klauza
      POSTGRES_DB: klauza
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set it to a random string}
      POSTGRES_INITDB_ARGS: --encoding=UTF8 --locale=C.UTF-8
    volumes:
      - {type: volume, source: database, target: /var/lib/postgresql/data}
    healthcheck:
      <<: *health
      interval: 5s
      # Over TCP, which stays closed while the image sets up a new database.
      test: [CMD, pg_isready, --host=127.0.0.1, --port=5432, --username=klauza]

  redis:
    image: redis:7-bookworm
    user: redis
    restart: unless-stopped
    # It keeps nothing: jobs are rows in the database, and a lost message is sent again.
    command: [redis-server, --port, "6379", --save, "", --requirepass, "${REDIS_PASSWORD:?set it to a random string of letters and digits}"]
    environment:
      REDISCLI_AUTH: ${REDIS_PASSWORD:?set it to a random string of letters and digits}
    healthcheck:
      <<: *health
      interval: 5s
      test: [CMD, redis-cli, -e, -p, "6379", ping]

volumes:
  home: # models, uploads, encoders and the secret key, shared by the server and the workers
  database:

networks:
  default:
    ipam:
      config:
        - subnet: ${KLAUZA_NETWORK:-172.30.57}.0/24
