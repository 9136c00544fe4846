defaults:
  - job
  - dataset: null
  - segmenter: dino
  - cluster: default
  - _self_

datasets: []          # several datasets at once, each in <data>/<name>
include: []           # like dataset.include, over all of them
exclude: []
vocabulary_size: 150  # classes, for dino
max_frames: null      # evenly spaced labelled frames per video; null: all
