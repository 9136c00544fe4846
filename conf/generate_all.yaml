defaults:
  - job
  - dataset: null
  - method: auto
  - segmenter: dino
  - cluster: default
  - _self_

tiles: null  # tile actors per video; null: by the picture's size and the free cores
