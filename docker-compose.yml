# Two nodes behind a proxy, on one durable Redis. docs/redis.md shows how to
# write the .env file that holds the secrets.
name: argseal

x-node: &node
  build: .
  restart: unless-stopped
  # A stop waits for approved calls that are being forwarded.
  stop_grace_period: 90s
  read_only: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  tmpfs: ["/tmp:mode=1777"]
  volumes:
    - ./docker/argseal.yaml:/etc/argseal/argseal.yaml:ro
  environment:
    ARGSEAL_HOST: ${ARGSEAL_HOST:-localhost}
    ARGSEAL_MASTER_KEY: ${ARGSEAL_MASTER_KEY:?set it in .env, as docs/redis.md shows}
    REDIS_PASSWORD: ${REDIS_PASSWORD:?set it in .env, as docs/redis.md shows}
    AGENT_SECRET: ${AGENT_SECRET:?set it in .env, as docs/redis.md shows}
    PAYMENTS_SECRET: ${PAYMENTS_SECRET:?set it in .env, as docs/redis.md shows}
  networks: [front, store]
  depends_on:
    redis: {condition: service_healthy}

services:
  node1: *node
  node2: *node

  proxy:
    image: caddy:2
    restart: unless-stopped
    ports: ["80:80", "443:443"]
    environment:
      ARGSEAL_HOST: ${ARGSEAL_HOST:-localhost}
    volumes:
      - ./docker/Caddyfile:/etc/caddy/Caddyfile:ro
      - certificates:/data
    networks: [front]
    depends_on: [node1, node2]

  redis:
    image: redis:8
    restart: unless-stopped
    command:
      - redis-server
      - --appendonly
      - "yes"
      - --appendfsync
      - always
      - --maxmemory-policy
      - noeviction
      - --requirepass
      - ${REDIS_PASSWORD:?set it in .env, as docs/redis.md shows}
    environment:
      REDISCLI_AUTH: ${REDIS_PASSWORD:?set it in .env, as docs/redis.md shows}
    healthcheck:
      test: ["CMD-SHELL", "redis-cli ping | grep -q PONG"]
      interval: 2s
      retries: 60
    volumes:
      - redis:/data
    networks: [store]

networks:
  front:
    ipam:
      # docker/argseal.yaml trusts forwarding headers from this range.
      config: [{subnet: 172.29.84.0/24}]
  store:
    internal: true

volumes:
  certificates:
  redis:
