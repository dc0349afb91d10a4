# Copy .env.example to .env and fill it in first. See docs/deploying.md.
name: taskbook

x-logging: &logging
  driver: local # Rotates, so that logs cannot fill the disk.

x-image: &image
  build: .
  init: true
  restart: unless-stopped
  stop_grace_period: 30s
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  networks: [private]
  logging: *logging

x-settings: &settings
  TASKBOOK_DATABASE_URL: postgresql://taskbook:${POSTGRES_PASSWORD:?Choose one in .env}@database/taskbook
  TASKBOOK_PUBLIC_URL: https://${TASKBOOK_DOMAIN:?Give it in .env}
  TASKBOOK_DASK_ADDRESS: ${TASKBOOK_DASK_ADDRESS:-}
  TASKBOOK_PHOTO_ENCODER: ${TASKBOOK_PHOTO_ENCODER:-}
  TASKBOOK_BACKUP_HOURS: ${TASKBOOK_BACKUP_HOURS:-}
  TASKBOOK_BACKUPS_KEPT: ${TASKBOOK_BACKUPS_KEPT:-}
  TASKBOOK_METRICS_TOKEN: ${TASKBOOK_METRICS_TOKEN:-}
  TASKBOOK_LOG_REQUESTS: ${TASKBOOK_LOG_REQUESTS:-}
  TASKBOOK_REQUESTS_A_MINUTE: ${TASKBOOK_REQUESTS_A_MINUTE:-}
  TASKBOOK_WEBHOOKS_PRIVATE: ${TASKBOOK_WEBHOOKS_PRIVATE:-}
  TASKBOOK_SMTP_HOST: ${TASKBOOK_SMTP_HOST:-}
  TASKBOOK_SMTP_FROM: ${TASKBOOK_SMTP_FROM:-}

services:
  database:
    image: postgres:16
    restart: unless-stopped
    shm_size: 256mb
    environment:
      POSTGRES_USER: taskbook
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?Choose one in .env}
    command: [postgres, -c, max_connections=200]
    volumes: ["database:/var/lib/postgresql/data"]
    networks: [private]
    logging: *logging
    healthcheck:
      test: [CMD, pg_isready, --host=127.0.0.1, --username=taskbook]
      interval: 5s
      retries: 12

  migrate:
    <<: *image
    restart: "no"
    command: [taskbook, migrate]
    environment: *settings
    depends_on:
      database: { condition: service_healthy }

  web:
    <<: *image
    command: [taskbook, serve, --no-worker, --host, 0.0.0.0]
    environment:
      <<: *settings
      # Only this file's services can connect, and the proxy replaces what a client claims.
      FORWARDED_ALLOW_IPS: "*"
    volumes: ["data:/data:ro"] # To offer the worker's backups on the Status page.
    deploy: { replicas: 2 }
    depends_on:
      migrate: { condition: service_completed_successfully }
    healthcheck:
      test: [CMD, python, -c, "import urllib.request as r; r.urlopen('http://127.0.0.1:8000/readyz')"]
      interval: 10s
      timeout: 5s
      start_period: 30s

  worker:
    <<: *image
    command: [taskbook, worker]
    environment:
      <<: *settings
      TASKBOOK_BACKUP_REMOTE: ${TASKBOOK_BACKUP_REMOTE:-}
      TASKBOOK_BACKUP_S3_ENDPOINT: ${TASKBOOK_BACKUP_S3_ENDPOINT:-}
      TASKBOOK_BACKUP_S3_REGION: ${TASKBOOK_BACKUP_S3_REGION:-}
      TASKBOOK_BACKUP_S3_ACCESS_KEY: ${TASKBOOK_BACKUP_S3_ACCESS_KEY:-}
      TASKBOOK_BACKUP_S3_SECRET_KEY: ${TASKBOOK_BACKUP_S3_SECRET_KEY:-}
      TASKBOOK_SMTP_PORT: ${TASKBOOK_SMTP_PORT:-}
      TASKBOOK_SMTP_SECURITY: ${TASKBOOK_SMTP_SECURITY:-}
      TASKBOOK_SMTP_USER: ${TASKBOOK_SMTP_USER:-}
      TASKBOOK_SMTP_PASSWORD: ${TASKBOOK_SMTP_PASSWORD:-}
      TASKBOOK_SMTP_CA_FILE: ${TASKBOOK_SMTP_CA_FILE:-}
    volumes: ["data:/data"]
    networks: [private, outside] # For alerts and backups, and to download the photo encoder.
    depends_on:
      migrate: { condition: service_completed_successfully }
    healthcheck:
      test: [CMD, taskbook, status, --worker]
      interval: 60s
      timeout: 30s
      start_period: 30s

  proxy:
    image: caddy:2
    restart: unless-stopped
    cap_drop: [ALL]
    cap_add: [NET_BIND_SERVICE]
    environment:
      TASKBOOK_DOMAIN: ${TASKBOOK_DOMAIN:?Give it in .env}
    ports: ["80:80", "443:443"]
    volumes: ["./deploy/Caddyfile:/etc/caddy/Caddyfile:ro", "certificates:/data"]
    networks: [private, outside]
    logging: *logging
    depends_on:
      web: { condition: service_healthy }
    healthcheck:
      test: [CMD, nc, -z, 127.0.0.1, "443"]
      interval: 30s

  dask-scheduler:
    <<: *image
    profiles: [dask]
    command: [dask, scheduler, --no-dashboard]
    healthcheck:
      test: [CMD, python, -c, "import socket; socket.create_connection(('127.0.0.1', 8786))"]
      interval: 10s
      start_period: 30s

  dask-worker:
    <<: *image
    profiles: [dask]
    command: [dask, worker, "tcp://dask-scheduler:8786", --nthreads, "1", --memory-limit, "0", --no-dashboard]
    deploy: { replicas: 2 }
    depends_on:
      dask-scheduler: { condition: service_healthy }

networks:
  private: { internal: true }
  outside:

volumes:
  database:
  data:
  certificates:
