defaults:
  - job
  - reading
  - dataset: null
  - method: auto
  - segmenter: dino
  - cluster: default
  - _self_

tiles: null  # processes that share one video's picture, 1 to 128, with the same result; null: by its size and the cores
diagnostics: false  # also show a frame's motion map, window sums and classes in the report, where the method has them
submission: false  # for sbmnet, without crop or scale: also write submission.zip for its web site, unless a video failed
redo: false  # also make the backgrounds that are finished and current
last: null  # for cameras: one picture of this much of the newest footage, such as 90m; null: 2h, unless every is given
every: null  # for cameras: a dated picture for every such period, such as 30s, 15m, 1h or 1d
accept: []  # for cameras: those whose latest picture becomes their reference view
motion: false  # for cameras: also find when something moved, which reads every frame
kinds: false  # for cameras with motion: give each event a kind: person, vehicle, animal or other
only: null  # for cameras with motion: keep the events of these kinds, such as [person,vehicle]
remove: null  # people: take everyone who is left out of each background
layers: false  # also write each video's aligned frames for an editor, opaque where they were chosen

# As in the tool:
recogniser: facebook/detr-resnet-50
moving_only: false

hydra:
  help:
    footer: ${meanings:input}${meanings:method,method.}
