# docker compose -f deploy/compose.yaml up -d
services:
  csiwatch:
    build:
      context: ..
      dockerfile: deploy/Dockerfile
    restart: unless-stopped
    # Boards are told apart by their addresses, which a published port would hide.
    network_mode: host
    env_file:
      - path: config/secrets
        required: false
    volumes:
      - ./config:/config
      - data:/data

volumes:
  data:
