"""The engine: compiled vector kernels and the thread pool. It knows no statistics."""
