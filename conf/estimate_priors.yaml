defaults:
  - job
  - dataset: null
  - segmenter: dino
  - cluster: default
  - _self_

datasets: []  # several datasets in place of dataset, each in <data>/<name>
include: []  # like dataset.include, over all of them; dataset/category/name also matches
exclude: []  # like dataset.exclude, over all of them
vocabulary_size: 150  # how many classes dino gets, 2 to 1,024
max_frames: null  # how many evenly spaced labelled frames to use per video; null: all
