defaults:
  - job
  - reading
  - dataset: null
  - cluster: default
  - _self_

detectors: [auto]  # any of auto, mog2, knn, frame_difference, and your own module.Class
options: {}  # the keywords that your own classes are built with, given as +options.KEY=VALUE
foreground: true  # write a mask for every frame
redo: false  # also do what is finished and current
tables: csv  # for auto: the format of the objects, events and summaries: csv or parquet
exports: []  # for auto: also write the objects for other tools, as any of dlc.csv and txt
overlay: false  # for auto: also write the video with its tracks drawn in
erase: false  # for auto: also write the video without people, or anything that moves
matte: false  # for auto: also write soft RGBA cut-outs

# For auto alone, and as in the tool:
background: null
region: null
threshold: null
min_area: 6
count: null
arenas: null
settle: 900
kinds: false
only: null
recogniser: facebook/detr-resnet-50
moving_only: false

hydra:
  help:
    footer: ${meanings:input}
