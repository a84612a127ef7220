"""Following instruments through video, learned from labelled frames and no 3D model.

A place in an image is a complex number, x + iy, so that a product turns and scales it.
"""
