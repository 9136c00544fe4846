defaults:
  - job
  - reading
  - dataset: null
  - method: auto
  - segmenter: dino
  - cluster: default
  - _self_

tiles: null  # tile actors per video; null: threads for a small picture, else by its size and the cores
diagnostics: false  # also show a frame's motion map, window sums and classes in the report
submission: false   # also write submission.zip, for SBMnet's web site
redo: false         # also make the backgrounds that are finished and current
last: null          # for cameras: one picture of this much footage, such as 90m; 2h if neither is given
every: null         # for cameras: a dated picture for every such period
accept: []          # for cameras: those whose latest picture becomes their reference view
motion: false       # for cameras: also find when something moved, which reads every frame

hydra:
  help:
    footer: ${meanings:input}${meanings:method,method.}
