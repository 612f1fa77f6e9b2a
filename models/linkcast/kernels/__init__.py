"""All numba code: free functions over arrays. Each is serial and releases the GIL; callers spread work over threads."""
