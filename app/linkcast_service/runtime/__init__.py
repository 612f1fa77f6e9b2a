"""What a serving process holds in memory, and the threads that keep it in step with the database."""

from linkcast_service.runtime.runtime import Runtime

__all__ = ["Runtime"]
