name: semantic
n: 3               # the window is about 1/n of the short side; inf: one pixel
s: null            # samples kept per pixel; null: 90, and 4 for a video of up to 20 frames
s_short: null      # s for those very short videos alone
score: cv          # cv or mp
priors: universal  # universal, scene or a file from jobs.estimate_priors
