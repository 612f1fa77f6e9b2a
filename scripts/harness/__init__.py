"""What the speed benchmark and the soak run drive linkcast with. Linux only."""
