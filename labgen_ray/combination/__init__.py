"""Pixelwise combinations of motion detectors, as arithmetic on pattern counts.

After "An exploration of the performances achievable by combining unsupervised background subtraction
algorithms". A *selection* is some of the algorithms. A *pattern* is their joint output on a pixel: bit i is
set if the i-th says foreground. Pairs of counts are ordered background, foreground.
"""
