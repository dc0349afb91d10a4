# Taskbook on PostgreSQL. Set POSTGRES_PASSWORD, in letters and digits, then `docker compose up`.
services:
  database:
    image: postgres:16
    restart: unless-stopped
    environment:
      POSTGRES_USER: taskbook
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?Choose a password for the database}
    volumes:
      - database:/var/lib/postgresql/data
    healthcheck:
      test: [CMD, pg_isready, --host=127.0.0.1, --username=taskbook]
      interval: 5s
      retries: 12

  taskbook:
    build: .
    restart: unless-stopped
    depends_on:
      database:
        condition: service_healthy
    environment:
      TASKBOOK_DATABASE_URL: postgresql://taskbook:${POSTGRES_PASSWORD}@database/taskbook
      TASKBOOK_PUBLIC_URL: ${TASKBOOK_PUBLIC_URL:-}
    ports:
      - 127.0.0.1:8000:8000

volumes:
  database:
