# docker compose up
# CLAUSELENS_SCHEDULER=tcp://scheduler:8786 docker compose --profile cluster up --scale worker=4
name: clauselens

x-service: &service
  build: .
  init: true
  restart: unless-stopped
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]

services:
  clauselens:
    <<: *service
    ports: ["127.0.0.1:${CLAUSELENS_PORT:-8050}:${CLAUSELENS_PORT:-8050}"]
    environment:
      CLAUSELENS_PORT: ${CLAUSELENS_PORT:-8050}
      CLAUSELENS_TOKEN: ${CLAUSELENS_TOKEN:-}
      CLAUSELENS_SCHEDULER: ${CLAUSELENS_SCHEDULER:-}
    volumes: ["home:/data"]
    networks: [default, cluster]
    stop_grace_period: 30s
    depends_on:
      scheduler: { condition: service_healthy, required: false }

  scheduler:
    <<: *service
    profiles: [cluster]
    command: [dask, scheduler, --port, "8786", --no-dashboard]
    networks: [cluster]
    healthcheck:
      test: [CMD, python, -c, "import socket; socket.create_connection(('127.0.0.1', 8786)).close()"]
      interval: 5s
      start_period: 30s

  worker:
    <<: *service
    profiles: [cluster]
    command: [dask, worker, "tcp://scheduler:8786", --nthreads, "1", --memory-limit, "0", --no-dashboard]
    networks: [cluster]
    scale: 2
    healthcheck: { disable: true }
    depends_on:
      scheduler: { condition: service_healthy }

networks:
  # Dask has no authentication, so its network has no way in or out.
  cluster: { internal: true }

volumes:
  home:
