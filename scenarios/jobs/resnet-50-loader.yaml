# ResNet-50 on 8 A100s, held back by a loader that decodes JPEGs on too few cores
system: dgx-a100
workload:
  training:
    model: resnet-50
    precision: fp16
    optimizer: sgd
    batch: {global: 2048, micro: 256}
    # A decoded image is 224 x 224 x 3 floats. The size of its JPEG and the time to decode it are assumed.
    input: {from: nvme, sample: 110 kB, file: 110 kB, decoded: 602 kB, preprocess: 4 ms, workers: 4}
variants:
  more-workers: {workload.training.input.workers: 16}
  small-files-on-lustre:
    system.shared_storage.lustre: lustre
    workload.training.input.workers: 16
    workload.training.input.from: lustre
  shards-on-lustre:
    system.shared_storage.lustre: lustre
    workload.training.input.workers: 16
    workload.training.input.from: lustre
    workload.training.input.file: 100 MB
