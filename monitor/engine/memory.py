"""Keeps a worker's memory near what it really uses."""

import ctypes

# PyTorch keeps the compiled kernels for the last 1,024 tensor shapes, in one cache for the process
# and another for each thread. Nearly every batch has a new shape, so the caches would fill with
# hundreds of megabytes that are never used again. These sizes hold the shapes of a few batches.
SMALL_KERNEL_CACHES = {"ONEDNN_PRIMITIVE_CACHE_CAPACITY": "64", "LRU_CACHE_CAPACITY": "16"}


def release_free_memory() -> None:
    """Give the heap's free pages back to the system, which glibc does not do by itself."""
    if trim := getattr(ctypes.CDLL(None), "malloc_trim", None):
        trim(0)
