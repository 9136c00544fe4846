name: dino
model: facebook/dinov2-small  # a Hugging Face name or a folder
size: 224                     # the short side that the network sees
cache_gb: 0.5                 # network outputs kept, per actor
float32: false                # true never uses 16-bit arithmetic
device: auto                  # or cpu, cuda or mps
