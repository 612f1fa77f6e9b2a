"""What every model shares: its interface, the catalog, settings, checkpoints, holding edges out, and metrics."""
