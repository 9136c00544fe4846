name: labgen_p
n: 3   # the window is about 1/n of the short side; inf: one pixel
s: 19  # samples kept per pixel
