# ResNet-50 v1.5 for ImageNet, 25.6M parameters
# From He et al., 2015, with the stride in each 3 x 3 convolution. Layers of one shape are listed together.
classes: 1000
convolutions:
  - {name: stem, in: 3, out: 64, kernel: 7, stride: 2, size: 112}
  - {name: conv2 shortcut, in: 64, out: 256, size: 56}
  - {name: conv2 first reduce, in: 64, out: 64, size: 56}
  - {name: conv2 first 3x3, in: 64, out: 64, kernel: 3, size: 56}
  - {name: conv2 reduce, count: 2, in: 256, out: 64, size: 56}
  - {name: conv2 3x3, count: 2, in: 64, out: 64, kernel: 3, size: 56}
  - {name: conv2 expand, count: 3, in: 64, out: 256, size: 56, residual: true}
  - {name: conv3 shortcut, in: 256, out: 512, stride: 2, size: 28}
  - {name: conv3 first reduce, in: 256, out: 128, size: 56}
  - {name: conv3 first 3x3, in: 128, out: 128, kernel: 3, stride: 2, size: 28}
  - {name: conv3 reduce, count: 3, in: 512, out: 128, size: 28}
  - {name: conv3 3x3, count: 3, in: 128, out: 128, kernel: 3, size: 28}
  - {name: conv3 expand, count: 4, in: 128, out: 512, size: 28, residual: true}
  - {name: conv4 shortcut, in: 512, out: 1024, stride: 2, size: 14}
  - {name: conv4 first reduce, in: 512, out: 256, size: 28}
  - {name: conv4 first 3x3, in: 256, out: 256, kernel: 3, stride: 2, size: 14}
  - {name: conv4 reduce, count: 5, in: 1024, out: 256, size: 14}
  - {name: conv4 3x3, count: 5, in: 256, out: 256, kernel: 3, size: 14}
  - {name: conv4 expand, count: 6, in: 256, out: 1024, size: 14, residual: true}
  - {name: conv5 shortcut, in: 1024, out: 2048, stride: 2, size: 7}
  - {name: conv5 first reduce, in: 1024, out: 512, size: 14}
  - {name: conv5 first 3x3, in: 512, out: 512, kernel: 3, stride: 2, size: 7}
  - {name: conv5 reduce, count: 2, in: 2048, out: 512, size: 7}
  - {name: conv5 3x3, count: 2, in: 512, out: 512, kernel: 3, size: 7}
  - {name: conv5 expand, count: 3, in: 512, out: 2048, size: 7, residual: true}
