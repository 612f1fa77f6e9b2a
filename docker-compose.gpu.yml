# Gives the trainer a GPU: see "Containers" in docs/operations.md. It stays one service, so `down` always stops it.
services:
  trainer:
    build:
      context: .
      args:
        TORCH_VARIANT: ${TORCH_VARIANT:-cu132}
    command: [train, --watch, --device, cuda]
    deploy:
      resources:
        reservations:
          devices:
            - driver: nvidia
              count: 1
              capabilities: [gpu]
