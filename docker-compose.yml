# PostgreSQL, the API and the trainer. It needs three values in .env: see "Containers" in docs/operations.md.
name: linkcast

x-database: &database
  LINKCAST_DATABASE_URL: postgresql://linkcast@database/linkcast
  # Apart from the URL, where a password would have to be escaped.
  PGPASSWORD: ${POSTGRES_PASSWORD:?Set POSTGRES_PASSWORD in .env}

x-linkcast: &linkcast
  build: .
  environment: *database
  volumes:
    - home:/var/lib/linkcast
    - kernels:/var/cache/linkcast
  read_only: true
  tmpfs: [/tmp]
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  init: true
  restart: unless-stopped
  depends_on:
    init:
      condition: service_completed_successfully

services:
  database:
    image: postgres:17
    environment:
      POSTGRES_USER: linkcast
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?Set POSTGRES_PASSWORD in .env}
    volumes:
      - database:/var/lib/postgresql/data
    restart: unless-stopped
    healthcheck:
      # Over TCP, since the server that first sets up the database answers on its socket alone.
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, linkcast]
      interval: 2s
      retries: 60

  # Makes the empty graph on the first start, and changes nothing afterwards.
  init:
    <<: *linkcast
    command: [init, --kind, "${LINKCAST_KIND:?Set LINKCAST_KIND in .env to undirected, directed or bipartite}"]
    restart: "no"
    depends_on:
      database:
        condition: service_healthy

  api:
    <<: *linkcast
    command: [serve, --host, 0.0.0.0, --workers, "${LINKCAST_WORKERS:-1}"]
    environment:
      <<: *database
      LINKCAST_ADMIN_KEYS: ${LINKCAST_ADMIN_KEYS:?Set LINKCAST_ADMIN_KEYS in .env}
      LINKCAST_WRITE_KEYS: ${LINKCAST_WRITE_KEYS:-}
      LINKCAST_READ_KEYS: ${LINKCAST_READ_KEYS:-}
      LINKCAST_CORS_ORIGINS: ${LINKCAST_CORS_ORIGINS:-}
    ports:
      - ${LINKCAST_PUBLISH:-127.0.0.1:8000}:8000
    stop_grace_period: 30s

  trainer:
    <<: *linkcast
    command: [train, --watch]
    healthcheck:
      disable: true

volumes:
  database:
  home:
  kernels:
