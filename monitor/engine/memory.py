"""Keeps a worker's memory near what it really uses."""

import ctypes

# PyTorch keeps the compiled kernels for the last 1,024 tensor shapes, in one cache for the process
# and another for each thread. Nearly every batch has a new shape, so the caches would fill with
# hundreds of megabytes that are never used again. These sizes hold the shapes of a few batches.
SMALL_KERNEL_CACHES = {"ONEDNN_PRIMITIVE_CACHE_CAPACITY": "64", "LRU_CACHE_CAPACITY": "16"}
LARGE_BLOCK_BYTES = 4 * 2**20
_M_MMAP_THRESHOLD = -3  # from glibc's malloc.h


def release_free_memory() -> None:
    """Give the heap's free pages back to the system, which glibc does not do by itself."""
    if trim := getattr(ctypes.CDLL(None), "malloc_trim", None):
        trim(0)


def keep_large_blocks_off_the_heap() -> None:
    """Have glibc give each large block back as soon as it is freed, at some cost in speed.

    By default, blocks of up to 32 MB stay on the heap. The tensors of a long review fragment it,
    so that it grows by far more than is in use.
    """
    if set_option := getattr(ctypes.CDLL(None), "mallopt", None):
        set_option(_M_MMAP_THRESHOLD, LARGE_BLOCK_BYTES)
