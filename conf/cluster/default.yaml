address: null     # host:port or auto; null: start a private Ray on this machine
cpus: null        # of the private Ray; null: all
workers: null     # videos at once; null: one per CPU
segmenters: null  # segmentation actors; null: one per GPU, else one per CPU
memory_gb: null   # for one video's tiles and batches; null: half of Ray's memory, shared by the workers
