defaults:
  - job
  - reading
  - dataset: null
  - cluster: default
  - _self_

detectors: [auto]  # also mog2, knn, frame_difference, or your own module.Class
options: {}        # the keywords that your own classes are built with
foreground: true   # write a mask for every frame
redo: false        # also do what is finished and current

# For auto alone:
tables: csv       # or parquet
erase: false      # also write the video without what moves
matte: false      # also write soft RGBA cut-outs
background: null  # a picture of the empty scene of all the videos
region: null      # a picture that is white where to look
threshold: null   # the plain rule, with this many levels
min_area: 6       # the smallest object, in pixels
count: null       # the number of animals in an arena
settle: 900       # the time after which a change that is never undone is scene

hydra:
  help:
    footer: ${meanings:input}
