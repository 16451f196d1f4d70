#!/usr/bin/env python3
"""The best rate of a large matrix product in NumPy, PyTorch and JAX.

gemm_peak.py DTYPE     ->  one JSON line
"""

import json
import sys
import timeit

import jax
import numpy as np
import torch


def main(dtype: str) -> None:
    jax.config.update("jax_enable_x64", True)
    size = 2048
    a = np.random.default_rng(0).random((size, size)).astype(dtype)
    b, c = torch.tensor(a), jax.device_put(a)
    products = (lambda: (c @ c).block_until_ready(), lambda: b @ b, lambda: a @ a)
    seconds = min(min(timeit.repeat(product, number=1, repeat=4)) for product in products)
    print(json.dumps(dict(flops=2 * size**3 / seconds)))


if __name__ == "__main__":
    main(sys.argv[1])
