defaults:
  - job
  - dataset: null
  - method: null  # labgen_p, semantic or custom; null: labgen_p and the four semantic variants
  - segmenter: dino
  - cluster: default
  - _self_

method:
  n: null       # a list; null: 1 to 50, and inf
  s: null       # every S from 1 to this; null: 201
  score: null   # cv or mp; null: both
  priors: null  # universal, scene or a file; null: universal and scene
universal_priors: universal  # or a file that stands in for the shipped ones
datasets: []  # several datasets at once, each in <data>/<name>
include: []   # like dataset.include, over all of them
exclude: []
