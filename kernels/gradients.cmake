# The kernels of derivatives and optimisers.
