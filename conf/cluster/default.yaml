address: null     # host:port or auto; null: start a private Ray on this machine
cpus: null        # of the private Ray; null: all
workers: null     # videos at once; null: as many as CPUs and memory allow, as the cluster grows
gpus: null        # to ask for; null: those that are there at the start
segmenters: null  # segmentation actors per GPU, or per node without; null: one per GPU, or per four CPUs
memory_gb: null   # for one video's tiles and batches; null: half of a node's memory, shared by its workers
wait_minutes: 10  # for an autoscaler to bring a node that fits
