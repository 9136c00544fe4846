name: ade20k
model: openmmlab/upernet-convnext-tiny  # a Hugging Face name or a folder
size: 512                               # the side of the square that the network sees
cache_gb: 0.5                           # network outputs kept, per actor
float32: false                          # true never uses 16-bit arithmetic
device: auto                            # or cpu, cuda or mps
